import { setTimeout as sleep } from 'node:timers/promises';
import { sumOf } from '../../proxy/admin/page/groups.ts';
import type { Reading } from '../../proxy/admin/page/reading-types.ts';
import type { ReplicasView } from '../../proxy/admin/page/replica-types.ts';
import { windowStart } from '../../proxy/telemetry/recent/history.ts';
import { isServing } from '../replicas/pods.ts';
import type { ReplicaSet } from './replica-set.ts';
import { gapsIn, replicaViews, type Part } from './replica-views.ts';
import { SnapshotLag } from './snapshot-lag.ts';

/** A little less than the page's, so that each of its polls reads the replicas. */
const MIN_INTERVAL_MS = 900;
/** Of deltas before compression. It bounds the work of this process and of the API server, whatever the Gateway's size. */
const BYTES_PER_MS = 16_000;
/** Of earlier steps, in one answer of one replica and of all together. Larger answers would take much memory. */
const MAX_STEP_BYTES = 2_000_000;
const MAX_STEP_BYTES_OF_ALL = 6_000_000;
/** Replicas are read this many times less often while no page is open. */
const IDLE_FACTOR = 4;
/** The page does not wait longer for a replica. A later poll has its answer. */
const WAIT_MS = 1000;

export interface GatewayReading extends Reading {
  readonly replicas: ReplicasView;
  /** No replica gets new connections. */
  readonly isDown: boolean;
}

/** Reads all replicas, and sums their readings. */
export class GatewayReadings {
  readonly #gateway: string;
  readonly #replicas: ReplicaSet;
  readonly #lag = new SnapshotLag();
  readonly #timer = setInterval(() => this.#readAhead(), MIN_INTERVAL_MS / 2);

  constructor(gateway: string, replicas: ReplicaSet) {
    this.#gateway = gateway;
    this.#replicas = replicas;
  }

  get #pace(): { intervalMs: number; maxBytes: number } {
    const present = this.#replicas.list().filter(({ pod }) => pod);
    return {
      intervalMs: Math.max(MIN_INTERVAL_MS, Math.round(sumOf(present, ({ bytes }) => bytes) / BYTES_PER_MS)),
      maxBytes: Math.min(MAX_STEP_BYTES, Math.round(MAX_STEP_BYTES_OF_ALL / present.length)),
    };
  }

  /**
   * What a replica has seen ends with it, so it is read even while nobody looks. It is read most often when it is about
   * to go, or has more to send.
   */
  #readAhead(): void {
    this.#replicas.sums.compact(Date.now());
    const { intervalMs, maxBytes } = this.#pace;
    for (const replica of this.#replicas.list()) {
      const isLeaving = replica.pod?.metadata?.deletionTimestamp !== undefined;
      const isUrgent =
        isLeaving || (replica.readers[0]?.unsentAt !== undefined && !replica.obstacle(performance.now()));
      void replica.refresh(isUrgent ? intervalMs / 3 : intervalMs * IDLE_FACTOR, maxBytes);
    }
  }

  async read(windowMs: number): Promise<GatewayReading> {
    const { intervalMs, maxBytes } = this.#pace;
    const answers = this.#replicas.list().flatMap((replica) => {
      const answer = replica.refresh(intervalMs, maxBytes);
      return replica.obstacle(performance.now()) ? [] : answer;
    });
    await Promise.race([Promise.all(answers), sleep(WAIT_MS, undefined, { ref: false })]);
    return this.#sum(windowMs, intervalMs, performance.now());
  }

  #sum(windowMs: number, intervalMs: number, now: number): GatewayReading {
    const replicas = this.#replicas.list();
    const parts = replicas.map((replica): Part => ({ replica, current: replica.current(intervalMs, now) }));
    const received = parts.flatMap(({ current }) => current ?? []);
    const current = parts.flatMap((part) => (part.current ? part.replica.readers[0]!.reading : []));
    const all = replicas.flatMap(({ readers }) => readers.map(({ reading }) => reading));
    const sum = this.#replicas.sums.read(current, all, Date.now());
    const from = windowStart(sum.at, windowMs);
    const pods = replicaViews(parts, this.#lag.laggards(received), from, now);
    const isDown = !replicas.some(({ pod }) => pod && isServing(pod));
    const gaps = [
      isDown && 'No replica is ready, so clients may be unable to connect.',
      ...gapsIn(pods, parts, from, now),
      this.#replicas.isStale && 'The API server is not answering, so pods may have come or gone.',
    ].filter((gap) => gap !== false);
    return { ...sum, replicas: { gateway: this.#gateway, intervalMs, gaps, pods }, isDown };
  }

  close(): void {
    clearInterval(this.#timer);
  }
}
