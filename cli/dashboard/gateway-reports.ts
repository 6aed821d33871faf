import { setTimeout as sleep } from 'node:timers/promises';
import type { ReplicasView } from '../../proxy/admin/page/replica-types.ts';
import type { Report } from '../../proxy/admin/page/report-types.ts';
import { sumReports } from '../../proxy/admin/page/sum-reports.ts';
import { HISTORY_MS } from '../../proxy/telemetry/recent/limits.ts';
import { pastReport } from './past-report.ts';
import type { ReplicaSet } from './replica-set.ts';
import { gapsIn, replicaViews, type Part } from './replica-views.ts';
import type { Received } from './replica.ts';
import { SnapshotLag } from './snapshot-lag.ts';

/** A little less than the page's, so that each of its polls reads the replicas. */
const MIN_INTERVAL_MS = 900;
/** Of reports before compression. It bounds the work of this process and of the API server, whatever the Gateway's size. */
const BYTES_PER_MS = 8000;
/** Replicas are read this many times less often while no page is open. */
const IDLE_FACTOR = 4;
/** The page does not wait longer for a replica. A later poll has its answer. */
const WAIT_MS = 1000;
/** Below the page's timeout, since a poll may join such a wait. */
const MAX_BACKGROUND_WAIT_MS = 2500;
/** Of this process's time. In a rollout, each poll can find a new report. */
const MAX_SUMMING_SHARE = 0.2;

export interface GatewayReport extends Report {
  readonly replicas: ReplicasView;
}

interface Sum {
  readonly of: readonly Received[];
  readonly at: number;
  readonly tookMs: number;
  readonly report: GatewayReport;
}

/** Reads all replicas, and sums their reports. */
export class GatewayReports {
  readonly #gateway: string;
  readonly #replicas: ReplicaSet;
  readonly #lag = new SnapshotLag();
  readonly #sums = new Map<number, Sum>();
  readonly #rounds = new Map<number, Promise<GatewayReport>>();
  readonly #timer = setInterval(() => this.#readAhead(), MIN_INTERVAL_MS / 2);

  constructor(gateway: string, replicas: ReplicaSet) {
    this.#gateway = gateway;
    this.#replicas = replicas;
  }

  get #intervalMs(): number {
    const bytes = this.#replicas.list().reduce((sum, { pod, bytes }) => sum + (pod ? bytes : 0), 0);
    return Math.max(MIN_INTERVAL_MS, Math.round(bytes / BYTES_PER_MS));
  }

  /** What a replica has seen ends with it, so it is read even while nobody looks, and most often when it is about to go. */
  #readAhead(): void {
    const intervalMs = this.#intervalMs;
    for (const replica of this.#replicas.list()) {
      const isLeaving = replica.pod?.metadata?.deletionTimestamp !== undefined;
      void replica.refresh(HISTORY_MS, isLeaving ? intervalMs / 2 : intervalMs * IDLE_FACTOR);
    }
  }

  /** Where reading the replicas takes long, it answers with the last sum and makes the next one meanwhile. */
  async read(windowMs: number): Promise<GatewayReport> {
    const intervalMs = this.#intervalMs;
    const last = this.#sums.get(windowMs);
    const isAtHand = last && intervalMs > WAIT_MS && performance.now() - last.at < 2 * intervalMs + WAIT_MS;
    const next =
      this.#rounds.get(windowMs) ??
      this.#readAll(windowMs, intervalMs, isAtHand ? Math.min(intervalMs, MAX_BACKGROUND_WAIT_MS) : WAIT_MS).finally(
        () => this.#rounds.delete(windowMs),
      );
    this.#rounds.set(windowMs, next);
    if (!isAtHand) return next;
    // A fault that lasts makes the last sum too old, and then the page gets the error.
    next.catch(() => {});
    return last.report;
  }

  async #readAll(windowMs: number, intervalMs: number, waitMs: number): Promise<GatewayReport> {
    const answers = this.#replicas.list().flatMap((replica) => {
      const answer = replica.refresh(windowMs, intervalMs);
      return replica.obstacle(performance.now()) ? [] : answer;
    });
    await Promise.race([Promise.all(answers), sleep(waitMs, undefined, { ref: false })]);
    return this.#sum(windowMs, this.#intervalMs, performance.now());
  }

  #sum(windowMs: number, intervalMs: number, now: number): GatewayReport {
    const held = this.#replicas.list().map((replica) => ({ replica, ...replica.reports(windowMs, intervalMs, now) }));
    const current = held.flatMap((each) => each.current ?? []);
    const last = this.#sums.get(windowMs);
    const isSame = last?.of.length === current.length && current.every((each, index) => each === last.of[index]);
    if (last && now - last.at < (isSame ? intervalMs : last.tookMs / MAX_SUMMING_SHARE)) return last.report;

    const parts = held.map(({ replica, current, past }): Part => ({
      replica,
      current: current?.report,
      past: past.map(({ report, receivedAt }) => pastReport(report, now - receivedAt, windowMs)),
    }));
    const pods = replicaViews(parts, this.#lag.laggards(current), now);
    const stale = this.#replicas.isStale ? ['The API server is not answering, so pods may have come or gone.'] : [];
    const report = {
      ...sumReports(parts.flatMap(({ current, past }) => (current ? [current, ...past] : past))),
      windowMs,
      replicas: { gateway: this.#gateway, intervalMs, gaps: [...gapsIn(pods), ...stale], pods },
    };
    this.#sums.set(windowMs, { of: current, at: now, tookMs: performance.now() - now, report });
    return report;
  }

  close(): void {
    clearInterval(this.#timer);
  }
}
