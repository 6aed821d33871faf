import type { Logger } from '../../platform/log.ts';
import type { Endpoint } from '../balancing/cluster.ts';
import { FAILING_CHECKS } from '../balancing/shared-counters.ts';
import type { CheckResult } from './check.ts';

/** Checks one endpoint at its policy's interval, and sets its health flag. A new endpoint counts as passing. */
export class CheckSchedule {
  /** `tick` does nothing before this time, unless the policy changes. */
  dueAt = 0;
  readonly #endpoint: Endpoint;
  readonly #check: (endpoint: Endpoint) => Promise<CheckResult>;
  readonly #log: Logger;
  #startedAt: number;
  #checking = false;
  /** Results in a row that contradict the verdict. */
  #streak = 0;

  constructor(endpoint: Endpoint, check: (endpoint: Endpoint) => Promise<CheckResult>, log: Logger, now: number) {
    this.#endpoint = endpoint;
    this.#check = check;
    this.#log = log;
    endpoint.counters.setPassedCheck(endpoint.slot, false);
    // The first check comes somewhere within one interval, so that pods and replicas are not all in step.
    this.#startedAt = now - Math.random() * this.#intervalMs;
  }

  async tick(now: number): Promise<void> {
    this.dueAt = this.#startedAt + this.#intervalMs;
    if (this.#checking || now < this.dueAt) return;
    this.#startedAt = now;
    this.dueAt = now + this.#intervalMs;
    this.#checking = true;
    this.#record(await this.#check(this.#endpoint));
    this.#checking = false;
  }

  /** The endpoint is not checked for now, so it counts as passing. */
  excuse(reason: string): void {
    const { counters, slot, health } = this.#endpoint;
    this.#streak = 0;
    counters.setPassedCheck(slot, false);
    if (!(health & FAILING_CHECKS)) return;
    counters.clear(slot, FAILING_CHECKS);
    this.#log.info(this.#endpoint.logFields(reason), 'endpoint is no longer held to its health checks');
  }

  get #intervalMs(): number {
    return this.#endpoint.cluster.spec.durations?.checkIntervalMs ?? Infinity;
  }

  #record({ passed, reason }: CheckResult): void {
    const { gone, cluster, counters, slot, health } = this.#endpoint;
    const policy = cluster.spec.healthCheck;
    if (gone || !policy || passed === undefined) return;
    counters.setPassedCheck(slot, passed);
    this.#streak = passed === !(health & FAILING_CHECKS) ? 0 : this.#streak + 1;
    if (this.#streak < (passed ? policy.healthyThreshold : policy.unhealthyThreshold)) return;
    this.#streak = 0;
    if (passed) counters.clear(slot, FAILING_CHECKS);
    else counters.raise(slot, FAILING_CHECKS);
    if (passed) this.#log.info(this.#endpoint.logFields(reason), 'endpoint passes its health checks');
    else this.#log.warn(this.#endpoint.logFields(reason), 'endpoint fails its health checks');
  }
}
