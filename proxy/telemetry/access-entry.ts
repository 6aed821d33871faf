// What the access log says. Of all that a client sends, it takes only the method, the host and the path.
import type { BadRequest, RequestHead } from '../http/exchange.ts';
import type { Client } from '../routing/client.ts';
import type { Request } from '../routing/request.ts';
import type { SessionStore } from '../sessions/affinity.ts';
import type { AccessLog } from './access-log.ts';
import { RequestRecord } from './request-record.ts';
import type { Counting, TrafficRecord } from './traffic-record.ts';

const MAX_TEXT = 1024;

export const clipped = (text: string | undefined): string | undefined => text?.slice(0, MAX_TEXT) || undefined;

export const elapsedMs = (from: number, to: number | undefined): number | undefined =>
  to === undefined ? undefined : Math.round((to - from) * 100) / 100;

/** Servlet containers keep a session's id in a path parameter, and some clients escape their query by mistake. */
export function withoutParameters(path: string): string {
  return path.replace(/(?:#|%3F|%23).*|(?:;|%3B)[^/]*/gi, '');
}

export function strategyName({ cluster }: TrafficRecord, inTurn: boolean): string {
  return inTurn ? 'RoundRobin' : (cluster?.spec.loadBalancing?.type ?? 'RoundRobin');
}

/** Fields that are `undefined` are left out of the line. */
export function commonFields(record: TrafficRecord, inTurn = false): object {
  const { split, cluster, endpoint, pinnedBy, outcome, reason, retries, cause, details } = record;
  return {
    route: split?.route,
    rule: split?.ruleIndex,
    service: cluster?.service.name,
    policy: cluster?.spec.policy,
    endpoint: endpoint?.name,
    address: endpoint?.address,
    port: endpoint?.port,
    chosenBy: endpoint && (pinnedBy ?? strategyName(record, inTurn)),
    queuedMs: elapsedMs(0, record.queuedMs),
    retries: retries || undefined,
    outcome,
    reason,
    cause: cause?.name,
    details,
  };
}

/** A request's record while the access log is on. */
export class LoggedRequestRecord extends RequestRecord {
  readonly #log: AccessLog;
  readonly #client: Client;
  readonly #head: RequestHead;
  readonly #begunAt = performance.now();
  #sentAt: number | undefined = undefined;
  #answeredAt: number | undefined = undefined;
  #bytes = 0;
  #clientLeft: true | undefined = undefined;

  constructor(counting: Counting, now: number, log: AccessLog, client: Client, head: RequestHead) {
    super(counting, now);
    this.#log = log;
    this.#client = client;
    this.#head = head;
  }

  override onSent(): void {
    this.#sentAt = performance.now();
  }

  override onStatus(status: number): void {
    super.onStatus(status);
    this.#answeredAt = performance.now();
  }

  override onResponseData(bytes: number): void {
    this.#bytes += bytes;
  }

  override onClientAbort(error: BadRequest | undefined): void {
    super.onClientAbort(error);
    if (!error) this.#clientLeft = true;
  }

  override end(store: SessionStore, request: Request | undefined): void {
    super.end(store, request);
    this.#log.add(() => ({
      time: new Date(this.startedAt).toISOString(),
      protocol: this.#client.secure ? 'https' : 'http',
      client: this.#client.sourceAddress(this.#head.headers),
      listenerPort: this.#client.localPort,
      requestId: this.requestId,
      method: clipped(this.#head.method),
      host: clipped(request?.host),
      path: clipped(request && withoutParameters(request.path)),
      status: this.status,
      grpcStatus: this.grpcStatus,
      ...commonFields(this, request?.withoutHashKey === 'inTurn'),
      filter: this.filter,
      session: this.session,
      hashKeyMissing: request?.withoutHashKey && true,
      clientLeft: this.#clientLeft,
      bytesSent: this.#bytes,
      connectedMs: elapsedMs(this.#begunAt, this.#sentAt),
      respondedMs: elapsedMs(this.#begunAt, this.#answeredAt),
      durationMs: elapsedMs(this.#begunAt, performance.now()),
    }));
  }
}
