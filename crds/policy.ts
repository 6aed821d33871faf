import type { BackendLBPolicySpec } from './backendlbpolicy.generated.ts';

type SessionSpec = NonNullable<BackendLBPolicySpec['session_persistence']>;
type BalancingSpec = NonNullable<BackendLBPolicySpec['loadBalancing']>;

export type Strategy = NonNullable<BalancingSpec['type']>;
export type HashKey = NonNullable<BalancingSpec['consistentHash']>;

export interface SessionPersistence extends Readonly<Omit<SessionSpec, 'cookieConfig'>> {
  readonly type: NonNullable<SessionSpec['type']>;
  readonly cookie: Readonly<Required<NonNullable<SessionSpec['cookie']>>>;
}

export interface LoadBalancing extends Readonly<BalancingSpec> {
  readonly type: Strategy;
}

/** The features that a policy sets, in one spelling and with their defaults. */
export interface PolicyFeatures {
  readonly session_persistence?: SessionPersistence;
  readonly loadBalancing?: LoadBalancing;
  readonly circuitBreaker?: Readonly<NonNullable<BackendLBPolicySpec['circuitBreaker']>>;
}

export interface Policy {
  /** The names of the Services that it targets, in order, each once. */
  readonly targets: readonly string[];
  readonly features: PolicyFeatures;
}

export function isServiceRef({ group, kind }: BackendLBPolicySpec['targetRefs'][number]): boolean {
  return !group && kind === 'Service';
}

function normaliseSession({ cookie, cookieConfig, ...rest }: SessionSpec): SessionPersistence {
  return { ...rest, type: rest.type ?? 'Cookie', cookie: { lifetimeType: 'Session', ...(cookie ?? cookieConfig) } };
}

function normaliseBalancing({ type = 'RoundRobin', consistentHash }: BalancingSpec): LoadBalancing {
  if (type !== 'ConsistentHash' || !consistentHash) return { type };
  const { headerName, ...key } = consistentHash;
  return { type, consistentHash: key.keyType === 'Header' ? { ...key, headerName } : key };
}

/** Takes any spec that the schema admits, valid or not. What the policy ignores is left out. */
export function normalisePolicy(spec: BackendLBPolicySpec): Policy {
  const session = spec.session_persistence ?? spec.sessionPersistence;
  return {
    targets: [...new Set(spec.targetRefs.filter(isServiceRef).map((ref) => ref.name))],
    features: {
      ...(session && { session_persistence: normaliseSession(session) }),
      ...(spec.loadBalancing && { loadBalancing: normaliseBalancing(spec.loadBalancing) }),
      ...(spec.circuitBreaker && { circuitBreaker: spec.circuitBreaker }),
    },
  };
}

export function hasFeature(features: PolicyFeatures): boolean {
  return Object.keys(features).length > 0;
}
