import type { Cluster } from './cluster.ts';
import type { Endpoint } from './endpoint.ts';
import { HEALTHY } from './ledger.ts';

/** What a hash key can be read from. */
export interface KeySource {
  readonly host: string;
  readonly sourceAddress: string;
  /** Set by a ring that finds no key, to how it chose instead. */
  withoutHashKey?: 'inTurn' | 'asEmpty' | undefined;
  header(name: string): string | undefined;
  cookie(name: string): string | undefined;
  queryParameter(name: string): string | undefined;
}

/** Endpoints that are equally fit for a new request. */
export interface Tier {
  readonly draining: boolean;
  readonly healthyOnly: boolean;
  /** An endpoint in its slow start takes part only now and then. */
  readonly ramped: boolean;
}

/** One look for an endpoint. Strategies choose; this says among which. */
export interface Search {
  readonly tier: Tier;
  readonly tried: readonly Endpoint[];
  readonly request: KeySource;
  readonly now: number;
}

/** Returns an endpoint with the request already counted on it. */
export type Selector = (search: Search) => Endpoint | undefined;

export interface Chance {
  readonly endpoint: Endpoint;
  readonly probability: number;
}

/** What a `Selector` would return, over many turns. It changes nothing. What is short of 1 is left to the next tier. */
export type Odds = (search: Search) => Chance[];

export function members(cluster: Cluster, { draining }: Tier): readonly Endpoint[] {
  return draining ? cluster.draining : cluster.ready;
}

function isFit(endpoint: Endpoint, tier: Tier, tried: readonly Endpoint[]): boolean {
  return (!tier.healthyOnly || endpoint.health === HEALTHY) && (tried.length === 0 || !tried.includes(endpoint));
}

export function isEligible(endpoint: Endpoint, { tier, tried, now }: Omit<Search, 'request'>): boolean {
  return isFit(endpoint, tier, tried) && (!tier.ramped || Math.random() < endpoint.warmth(now));
}

/** How likely `isEligible` is to hold. */
export function eligibility(endpoint: Endpoint, { tier, tried, now }: Search): number {
  if (!isFit(endpoint, tier, tried)) return 0;
  return tier.ramped ? endpoint.warmth(now) : 1;
}
