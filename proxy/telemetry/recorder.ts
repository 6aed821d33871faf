import { randomUUID } from 'node:crypto';
import type { Listener } from '../../snapshot/types.ts';
import type { Peer, BadRequest, RequestHead } from '../http/exchange.ts';
import type { Client } from '../routing/client.ts';
import { BAD_REQUEST, type ConnectionFailure } from '../stats/causes.ts';
import type { ServiceStats } from '../stats/service-stats.ts';
import { KEYS, LoggedRequestRecord, writeOrigin } from './access-entry.ts';
import type { AccessLog } from './access-log.ts';
import { Tallies } from './recent/tallies.ts';
import { RequestRecord } from './request-record.ts';
import { StreamRecord, type StreamOrigin } from './stream-record.ts';
import type { Counting } from './traffic-record.ts';

/** Gives each of a worker's requests and streams the record that the configuration asks for. */
export class Recorder implements Counting {
  readonly counts: boolean;
  readonly unrouted: ServiceStats;
  readonly recent: Tallies | undefined;
  readonly hasRequestIds: boolean;
  readonly #log: AccessLog | undefined;

  constructor(counts: boolean, unrouted: ServiceStats, log: AccessLog | undefined, hasRequestIds = false) {
    this.counts = counts;
    this.unrouted = unrouted;
    this.recent = counts ? new Tallies() : undefined;
    this.hasRequestIds = hasRequestIds;
    this.#log = log;
  }

  request(client: Client, head: RequestHead, now: number): RequestRecord | undefined {
    if (this.#log) return new LoggedRequestRecord(this, now, this.#log, client, head);
    return this.counts ? new RequestRecord(this, now) : undefined;
  }

  stream(origin: StreamOrigin): StreamRecord {
    return new StreamRecord(this, this.#log, origin);
  }

  /** For the metrics and the access log it is a refused stream. The live page counts it by listener instead. */
  onConnectionFailure(origin: StreamOrigin, listener: Listener | undefined, failure: ConnectionFailure): void {
    const record = new StreamRecord(
      { counts: this.counts, unrouted: this.unrouted, recent: undefined },
      this.#log,
      origin,
    );
    record.reason = failure.reason;
    record.reject({ ...failure, status: 0 });
    this.recent?.onConnectionFailure(origin.listenerPort, listener, origin.serverName, failure);
  }

  readonly onBadRequest = (
    { secure, address, localPort }: Peer,
    { status, message }: BadRequest,
  ): string | undefined => {
    const requestId = this.hasRequestIds ? randomUUID() : undefined;
    if (this.counts) {
      this.unrouted.countStatus(status);
      this.unrouted.countCause(BAD_REQUEST);
      this.recent!.onUntimed({});
      this.recent!.onError({ details: message, requestId }, status, BAD_REQUEST.name);
    }
    const now = Date.now();
    this.#log?.add({
      writeTo(line) {
        writeOrigin(line, now, secure ? 'https' : 'http', address, localPort);
        line.text(KEYS.requestId, requestId);
        line.integer(KEYS.status, status);
        line.text(KEYS.cause, BAD_REQUEST.name);
        line.text(KEYS.details, message);
      },
    });
    return requestId;
  };
}
