import type { V1Pod } from '@kubernetes/client-node';
import { REPORT_FORMAT, type ReadingDelta } from '../../proxy/admin/page/delta-types.ts';
import type { ProxyState } from '../../proxy/admin/page/reading-types.ts';
import type { ReplicaState } from '../../proxy/admin/page/replica-types.ts';
import { HISTORY_MS } from '../../proxy/telemetry/recent/limits.ts';
import { CELL_LAYOUT } from '../../proxy/telemetry/recent/tally.ts';
import { askAdmin, type AdminPort, type AdminResponse } from '../replicas/admin-request.ts';
import { isServing } from '../replicas/pods.ts';
import { DeltaReader } from './delta-reader.ts';
import type { Sums } from './sums.ts';

/** A replica counts as hung after this long, or three times as long as its last answer took. */
const HUNG_MS = 3000;
/** A pod seldom changes its release, and an answer that cannot be read may still be costly to make. */
const OTHER_RELEASE_INTERVAL_MS = 60_000;

/** Times are by `performance.now()`. */
export interface Received {
  readonly state: ProxyState;
  readonly askedAt: number;
  readonly receivedAt: number;
}

export interface Condition {
  readonly state: ReplicaState;
  readonly reason?: string;
}

function whyNotRunning({ status }: V1Pod): string | undefined {
  const { waiting, terminated } = status?.containerStatuses?.find(({ name }) => name === 'proxy')?.state ?? {};
  return (waiting ?? terminated)?.reason ?? (status?.phase === 'Running' ? undefined : (status?.phase ?? 'Pending'));
}

/** One proxy pod, and what it has reported. */
export class Replica {
  readonly name: string;
  readonly admin: Required<AdminPort>;
  /** Absent once it has been deleted. */
  pod: V1Pod | undefined;
  /** Of its last answer. */
  bytes = 0;
  /** One for each start of its container that a window may reach. The newest is first. */
  readers: readonly DeltaReader[] = [];
  /** When it last ran with traffic that cannot be summed, by `Date.now()`. */
  uncountedAt = -Infinity;
  #isUncounted = false;
  readonly #sums: Sums;
  #last: Received | undefined;
  #askedAt = -Infinity;
  #isUnanswered = false;
  #failure: Condition | undefined;
  #hungAfterMs = HUNG_MS;

  constructor(name: string, admin: Required<AdminPort>, sums: Sums) {
    this.name = name;
    this.admin = admin;
    this.#sums = sums;
  }

  /** Asks for a delta, unless it did less than `intervalMs` ago or is still waiting. Never rejects. */
  async refresh(intervalMs: number, maxBytes: number): Promise<void> {
    if (!this.pod || whyNotRunning(this.pod) || this.#isUnanswered) return;
    if (this.#isUncounted) this.uncountedAt = Date.now();
    const dueMs = this.#failure?.state === 'otherRelease' ? OTHER_RELEASE_INTERVAL_MS : intervalMs;
    if (performance.now() - this.#askedAt < dueMs) return;
    this.#askedAt = performance.now();
    this.#isUnanswered = true;
    // A pod is listed before its proxy listens.
    const isStarting = !this.#last && !isServing(this.pod);
    const fields = Object.entries({ ...this.readers[0]?.query, maxBytes });
    const query = new URLSearchParams(fields.map(([name, value]): [string, string] => [name, String(value)]));
    try {
      this.#take(Date.now(), await askAdmin(this.admin, `report?${query.toString()}`));
    } catch (error) {
      this.#failure = { state: isStarting ? 'starting' : 'unreachable', reason: (error as Error).message };
    }
    this.#isUnanswered = false;
  }

  /** `sentAt` is by `Date.now()`, which unlike `performance.now()` goes on while this machine sleeps. */
  #take(sentAt: number, { status, body, bytes }: AdminResponse): void {
    if (status !== 200 && status !== 404) throw new Error(`it answered ${status}`);
    const delta = body as ReadingDelta | undefined;
    if (delta?.format !== REPORT_FORMAT || delta.cells !== CELL_LAYOUT) {
      const release = ['an earlier', 'another', 'a later'][1 + Math.sign((delta?.format ?? 0) - REPORT_FORMAT)];
      this.#failure = { state: 'otherRelease', reason: `it runs ${release} release than this command` };
      return this.#noteUncounted(true);
    }
    const [askedAt, receivedAt, now] = [this.#askedAt, performance.now(), Date.now()];
    const [latest] = this.readers;
    const reader = latest?.query.instance === delta.instance ? latest : new DeltaReader(this.name, this.#sums);
    reader.apply(delta, sentAt, now);
    this.readers = [reader, ...this.readers.filter((each) => each !== reader && each.reading.at > now - HISTORY_MS)];
    this.#last = { state: reader.reading.state, askedAt, receivedAt };
    this.#failure = undefined;
    this.#hungAfterMs = Math.max(HUNG_MS, 3 * (receivedAt - askedAt));
    this.bytes = bytes;
    this.#noteUncounted(reader.reading.state.uncounted);
  }

  #noteUncounted(isUncounted = false): void {
    this.#isUncounted = isUncounted;
    if (isUncounted) this.uncountedAt = Date.now();
  }

  /** Why it has no current reading, if that is so. */
  obstacle(now: number): Condition | undefined {
    const { pod } = this;
    if (!pod) return { state: 'gone' };
    const isLeaving = pod.metadata?.deletionTimestamp !== undefined;
    const reason = whyNotRunning(pod);
    if (reason) {
      if (isLeaving || pod.status?.phase === 'Failed' || pod.status?.phase === 'Succeeded') return { state: 'gone' };
      return { state: pod.status?.phase === 'Running' ? 'unreachable' : 'starting', reason };
    }
    // A failure from before the pod became ready says nothing of it now.
    const failure = this.#failure?.state === 'starting' && isServing(pod) ? undefined : this.#failure;
    // A pod is still listed after its proxy has ended.
    if (isLeaving && failure && failure.state !== 'otherRelease') return { state: 'gone' };
    const isHung = this.#isUnanswered && now - this.#askedAt > this.#hungAfterMs;
    return failure ?? (isHung ? { state: 'unreachable', reason: 'it is not answering' } : undefined);
  }

  /** Its last answer, if that says what is so now. */
  current(intervalMs: number, now: number): Received | undefined {
    const last = this.#last;
    return last && !this.obstacle(now) && now - last.receivedAt < 2 * intervalMs + this.#hungAfterMs ? last : undefined;
  }

  /** It is deleted, and no window reaches back to its last answer, or to traffic that the sums lack. */
  isForgotten(now: number): boolean {
    const sinceMs = Math.min(now - (this.#last?.receivedAt ?? -Infinity), Date.now() - this.uncountedAt);
    return !this.pod && sinceMs >= HISTORY_MS;
  }
}
