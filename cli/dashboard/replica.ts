import type { V1Pod } from '@kubernetes/client-node';
import type { ReplicaState } from '../../proxy/admin/page/replica-types.ts';
import { REPORT_FORMAT, type ReplicaReport } from '../../proxy/admin/page/report-types.ts';
import { askAdmin, type AdminPort, type AdminResponse } from '../replicas/admin-request.ts';
import { isServing } from '../replicas/pods.ts';

/** A replica counts as hung after this long, or three times as long as its last answer took. */
const HUNG_MS = 3000;

/** Times are by `performance.now()`, since this machine's clock need not agree with the cluster's. */
export interface Received {
  readonly report: ReplicaReport;
  readonly askedAt: number;
  readonly receivedAt: number;
}

export interface Condition {
  readonly state: ReplicaState;
  readonly reason?: string;
}

function reachesInto(windowMs: number, { receivedAt }: Received, now: number): boolean {
  return now - receivedAt < windowMs;
}

function whyNotRunning({ status }: V1Pod): string | undefined {
  const { waiting, terminated } = status?.containerStatuses?.find(({ name }) => name === 'proxy')?.state ?? {};
  return (waiting ?? terminated)?.reason ?? (status?.phase === 'Running' ? undefined : (status?.phase ?? 'Pending'));
}

/** One proxy pod, and its last report for each window. */
export class Replica {
  readonly name: string;
  readonly admin: Required<AdminPort>;
  /** Absent once it has been deleted. */
  pod: V1Pod | undefined;
  /** Of its last report. */
  bytes = 0;
  readonly #latest = new Map<number, Received>();
  /** For each restart of its container, the last reports before it. */
  #earlier: Received[][] = [];
  readonly #askedAt = new Map<number, number>();
  readonly #unanswered = new Set<number>();
  #failure: Condition | undefined;
  #hungAfterMs = HUNG_MS;

  constructor(name: string, admin: Required<AdminPort>) {
    this.name = name;
    this.admin = admin;
  }

  /** Asks for a report, unless it did less than `intervalMs` ago or is still waiting. Never rejects. */
  async refresh(windowMs: number, intervalMs: number): Promise<void> {
    const askedAt = performance.now();
    if (!this.pod || whyNotRunning(this.pod) || this.#unanswered.has(windowMs)) return;
    if (askedAt - (this.#askedAt.get(windowMs) ?? -Infinity) < intervalMs) return;
    this.#askedAt.set(windowMs, askedAt);
    this.#unanswered.add(windowMs);
    try {
      this.#take(await askAdmin(this.admin, `report?window=${windowMs / 1000}`), windowMs, askedAt);
    } catch (error) {
      this.#failure = { state: 'unreachable', reason: (error as Error).message };
    }
    this.#unanswered.delete(windowMs);
  }

  #take({ status, body, bytes }: AdminResponse, windowMs: number, askedAt: number): void {
    if (status !== 200 && status !== 404) throw new Error(`it answered ${status}`);
    const report = body as ReplicaReport | undefined;
    if (report?.format !== REPORT_FORMAT) {
      const release = (report?.format ?? 0) < REPORT_FORMAT ? 'an earlier' : 'a later';
      this.#failure = { state: 'otherRelease', reason: `it runs ${release} release than this command` };
      return;
    }
    const held = [...this.#latest.values()];
    if (held.some((last) => last.report.instance !== report.instance)) {
      this.#earlier.push(held);
      this.#latest.clear();
    }
    const receivedAt = performance.now();
    // With host networking, a proxy knows itself by its node's name.
    this.#latest.set(windowMs, { report: { ...report, replica: this.name }, askedAt, receivedAt });
    this.#failure = undefined;
    this.#hungAfterMs = Math.max(HUNG_MS, 3 * (receivedAt - askedAt));
    this.bytes = bytes;
  }

  /** Why it has no current report for any window, if that is so. */
  obstacle(now: number): Condition | undefined {
    const { pod } = this;
    if (!pod) return { state: 'gone' };
    const isLeaving = pod.metadata?.deletionTimestamp !== undefined;
    const reason = whyNotRunning(pod);
    if (reason) {
      if (isLeaving || pod.status?.phase === 'Failed' || pod.status?.phase === 'Succeeded') return { state: 'gone' };
      return { state: pod.status?.phase === 'Running' ? 'unreachable' : 'starting', reason };
    }
    if (this.#failure?.state === 'unreachable' && !isServing(pod)) {
      // A pod is listed before its proxy listens, and after its proxy has ended.
      if (isLeaving) return { state: 'gone' };
      if (this.bytes === 0) return { ...this.#failure, state: 'starting' };
    }
    const waitedMs = Math.max(0, ...[...this.#unanswered].map((window) => now - this.#askedAt.get(window)!));
    const isHung = waitedMs > this.#hungAfterMs;
    return this.#failure ?? (isHung ? { state: 'unreachable', reason: 'it is not answering' } : undefined);
  }

  /** Only `current` says what is so now. Those in `past` still reach into the window, and may be of a longer one. */
  reports(windowMs: number, intervalMs: number, now: number): { current?: Received; past: Received[] } {
    this.#earlier = this.#earlier.filter((reports) =>
      reports.some((each) => reachesInto(each.report.windowMs, each, now)),
    );
    const last = this.#latest.get(windowMs);
    const isCurrent = last && !this.obstacle(now) && now - last.receivedAt < 2 * intervalMs + this.#hungAfterMs;
    const ended = isCurrent ? this.#earlier : [...this.#earlier, [...this.#latest.values()]];
    const merit = ({ report, receivedAt }: Received): number =>
      receivedAt + (report.windowMs === windowMs ? intervalMs : 0);
    const past = ended.flatMap((reports) =>
      reports
        .filter((each) => each.report.windowMs >= windowMs && reachesInto(windowMs, each, now))
        .toSorted((a, b) => merit(b) - merit(a))
        .slice(0, 1),
    );
    return { current: isCurrent ? last : undefined, past };
  }

  /** It is deleted, and no window reaches back to its last report. */
  isForgotten(now: number): boolean {
    return !this.pod && ![...this.#latest.values()].some((last) => reachesInto(last.report.windowMs, last, now));
  }
}
