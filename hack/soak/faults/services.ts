import { manifest, type Manifest } from '../../bench/objects.ts';
import type { Chance } from '../chance.ts';
import { backendOf, front, KEY_PAIRS, type Speech } from '../site.ts';
import { anotherPort } from '../subject.ts';

export const BREAKER_LIMIT = 5;
const SPARE_PORT = await anotherPort();

interface Service {
  readonly speech: Speech;
  readonly policy: object;
  readonly rule?: object;
  readonly filters?: readonly object[];
}

const balanced = (type: string, consistentHash?: object): object => ({ loadBalancing: { type, consistentHash } });
const RETRYING = { retry: { codes: [503], attempts: 2, backoff: '10ms' }, timeouts: { backendRequest: '500ms' } };
const MIRROR = { type: 'RequestMirror', requestMirror: { backendRef: { name: 'shadow', port: 8080 } } };

export const SERVICES: Readonly<Record<string, Service>> = {
  retried: { speech: 'http', policy: balanced('RoundRobin'), rule: RETRYING },
  sticky: { speech: 'http', policy: { ...balanced('Random'), session_persistence: { idleTimeout: '5s' } } },
  hashed: {
    speech: 'http',
    policy: balanced('ConsistentHash', { keyType: 'Header', headerName: 'x-id' }),
    filters: [MIRROR],
  },
  limited: {
    speech: 'http',
    policy: { ...balanced('LeastRequest'), circuitBreaker: { maxInflightRequests: BREAKER_LIMIT } },
  },
  shadow: { speech: 'http', policy: balanced('Random') },
  modern: { speech: 'h2c', policy: { ...balanced('RoundRobin'), session_persistence: {} }, rule: RETRYING },
  calls: { speech: 'h2c', policy: balanced('LeastRequest') },
  tcp: { speech: 'tcp', policy: balanced('LeastRequest') },
  udp: { speech: 'udp', policy: balanced('RoundRobin') },
};

export type Addresses = Readonly<Record<string, readonly string[]>>;

/** Replies carry `revision`. With `churn`, pods and whole Services are left out, and the listeners change. */
export function manifestsOf(addresses: Addresses, revision: string, churn?: Chance): Manifest[] {
  const responseHeaderModifier = { set: [{ name: 'x-revision', value: revision }] };
  const backends = Object.entries(SERVICES).flatMap(([name, { speech, policy, rule, filters = [] }]) => {
    if (churn?.oneIn(30)) return [];
    const present = addresses[name]!.filter(() => !churn?.oneIn(5));
    const spec = { targetRefs: [{ kind: 'Service', name }], ...policy };
    const marked = { ...rule, filters: [{ type: 'ResponseHeaderModifier', responseHeaderModifier }, ...filters] };
    return [
      manifest('gateway.networking.k8s.io/v1alpha2', 'BackendLBPolicy', name, { spec }),
      ...backendOf(name, speech, present, marked),
    ];
  });
  const spare = churn?.oneIn(2) ? [{ name: 'spare', protocol: 'HTTP', port: SPARE_PORT }] : [];
  return [...front(churn?.pick(KEY_PAIRS), spare), ...backends];
}
