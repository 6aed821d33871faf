// What the access log says. Of all that a client sends, it takes only the method, the host, the path and chosen headers.
import type { Endpoint } from '../balancing/cluster.ts';
import type { BadRequest, RequestHead, ResponseHead } from '../http/exchange.ts';
import type { Client } from '../routing/client.ts';
import type { Request } from '../routing/request.ts';
import type { SessionStore } from '../sessions/affinity.ts';
import type { AccessLog, Entry } from './access-log.ts';
import { keysOf, type JsonLines } from './json-lines.ts';
import { RequestRecord } from './request-record.ts';
import { clipped, withoutParameters } from './shown-text.ts';
import type { Counting, TrafficRecord } from './traffic-record.ts';

// prettier-ignore
export const KEYS = keysOf([
  'time', 'protocol', 'client', 'listenerPort', 'requestId', 'method', 'host', 'path', 'status', 'grpcStatus', 'route',
  'rule', 'service', 'policy', 'endpoint', 'address', 'port', 'chosenBy', 'queuedMs', 'retries', 'outcome', 'reason',
  'cause', 'details', 'filter', 'session', 'hashKeyMissing', 'clientLeft', 'bytesReceived', 'bytesSent', 'connectedMs',
  'respondedMs', 'durationMs', 'traceId',
]);

export function strategyName({ cluster }: TrafficRecord, inTurn: boolean): string {
  return inTurn ? 'RoundRobin' : (cluster?.spec.loadBalancing?.type ?? 'RoundRobin');
}

export const elapsedMs = (from: number, to: number | undefined): number | undefined =>
  to === undefined ? undefined : to - from;

export function writeOrigin(
  line: JsonLines,
  time: number,
  protocol: string,
  client: string,
  listenerPort: number,
): void {
  line.time(KEYS.time, time);
  line.text(KEYS.protocol, protocol);
  line.text(KEYS.client, client);
  line.integer(KEYS.listenerPort, listenerPort);
}

/** Where a request or stream went, and how that ended. */
export function writeDestination(line: JsonLines, record: TrafficRecord, inTurn = false): void {
  const { split, cluster, endpoint } = record;
  line.text(KEYS.route, split?.route);
  line.integer(KEYS.rule, split?.ruleIndex);
  line.text(KEYS.service, cluster?.service.name);
  line.text(KEYS.policy, cluster?.spec.policy);
  line.text(KEYS.endpoint, endpoint?.name);
  line.text(KEYS.address, endpoint?.address);
  line.integer(KEYS.port, endpoint?.port);
  line.text(KEYS.chosenBy, endpoint && (record.pinnedBy ?? strategyName(record, inTurn)));
  line.decimal(KEYS.queuedMs, record.queuedMs);
  line.integer(KEYS.retries, record.retries || undefined);
  line.text(KEYS.outcome, record.outcome);
  line.text(KEYS.reason, record.reason);
  line.text(KEYS.cause, record.cause?.name);
  line.text(KEYS.details, record.details);
}

/** A request's record while the access log is on. */
export class LoggedRequestRecord extends RequestRecord implements Entry {
  readonly #log: AccessLog;
  readonly #client: Client;
  readonly #head: RequestHead;
  readonly #begunAt = performance.now();
  #sentAt: number | undefined = undefined;
  #answeredAt: number | undefined = undefined;
  #endedAt: number | undefined = undefined;
  #bytes = 0;
  #clientLeft = false;
  #request: Request | undefined = undefined;
  #response: ResponseHead | undefined = undefined;
  #store!: SessionStore;

  constructor(counting: Counting, now: number, log: AccessLog, client: Client, head: RequestHead) {
    super(counting, now);
    this.#log = log;
    this.#client = client;
    this.#head = head;
  }

  override onEndpoint(endpoint: Endpoint, now: number): void {
    super.onEndpoint(endpoint, now);
    this.#sentAt = undefined;
  }

  override onSent(): void {
    this.#sentAt = performance.now();
  }

  override onStatus(status: number): void {
    super.onStatus(status);
    this.#answeredAt = performance.now();
  }

  override onHeadSent(head: ResponseHead): void {
    if (this.#log.responseHeaders) this.#response = head;
  }

  override onResponseData(bytes: number): void {
    this.#bytes += bytes;
  }

  override onClientAbort(error: BadRequest | undefined): void {
    super.onClientAbort(error);
    this.#clientLeft = !this.cause;
  }

  override end(store: SessionStore, request: Request | undefined): void {
    super.end(store, request);
    this.#endedAt = performance.now();
    this.#store = store;
    this.#request = request;
    this.#log.add(this);
  }

  writeTo(line: JsonLines): void {
    const client = this.#client;
    const request = this.#request;
    const response = this.#response;
    const { method, headers, bodyLength, authority } = this.#head;
    writeOrigin(
      line,
      this.startedAt,
      client.secure ? 'https' : 'http',
      client.sourceAddress(headers),
      client.localPort,
    );
    line.text(KEYS.requestId, this.requestId);
    line.text(KEYS.traceId, this.traceId);
    line.text(KEYS.method, clipped(method));
    line.text(KEYS.host, clipped(request?.host));
    line.text(KEYS.path, clipped(request && withoutParameters(request.path)));
    line.integer(KEYS.status, this.status);
    line.integer(KEYS.grpcStatus, this.grpcStatus);
    writeDestination(line, this, request?.withoutHashKey === 'inTurn');
    line.text(KEYS.filter, this.filter);
    line.text(KEYS.session, this.session);
    line.flag(KEYS.hashKeyMissing, request?.withoutHashKey !== undefined);
    line.flag(KEYS.clientLeft, this.#clientLeft);
    line.integer(KEYS.bytesSent, this.#bytes);
    line.decimal(KEYS.connectedMs, elapsedMs(this.#begunAt, this.#sentAt));
    line.decimal(KEYS.respondedMs, elapsedMs(this.#begunAt, this.#answeredAt));
    line.decimal(KEYS.durationMs, elapsedMs(this.#begunAt, this.#endedAt));
    const { directory } = this.#store;
    this.#log.requestHeaders?.writeTo(line, directory, headers, bodyLength, authority);
    if (response) this.#log.responseHeaders!.writeTo(line, directory, response.headers, response.bodyLength);
  }
}
