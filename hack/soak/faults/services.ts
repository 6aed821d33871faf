import { freePort } from '../../../platform/testing/free-port.ts';
import { manifest, type Manifest } from '../../bench/objects.ts';
import type { SeededRandom } from '../seeded-random.ts';
import { backendOf, front, KEY_PAIRS, type PodProtocol } from '../site.ts';

export const BREAKER_LIMIT = 5;
const SPARE_PORT = await freePort();

interface Service {
  readonly protocol: PodProtocol;
  readonly policy: object;
  readonly rule?: object;
  readonly filters?: readonly object[];
}

const balanced = (type: string, consistentHash?: object): object => ({ loadBalancing: { type, consistentHash } });
const RETRYING = { retry: { codes: [503], attempts: 2, backoff: '10ms' }, timeouts: { backendRequest: '500ms' } };
const MIRROR = { type: 'RequestMirror', requestMirror: { backendRef: { name: 'shadow', port: 8080 } } };

export const SERVICES: Readonly<Record<string, Service>> = {
  retried: { protocol: 'http', policy: balanced('RoundRobin'), rule: RETRYING },
  sticky: { protocol: 'http', policy: { ...balanced('Random'), session_persistence: { idleTimeout: '5s' } } },
  hashed: {
    protocol: 'http',
    policy: balanced('ConsistentHash', { keyType: 'Header', headerName: 'x-id' }),
    filters: [MIRROR],
  },
  limited: {
    protocol: 'http',
    policy: { ...balanced('LeastRequest'), circuitBreaker: { maxInflightRequests: BREAKER_LIMIT } },
  },
  shadow: { protocol: 'http', policy: balanced('Random') },
  modern: { protocol: 'h2c', policy: { ...balanced('RoundRobin'), session_persistence: {} }, rule: RETRYING },
  calls: { protocol: 'h2c', policy: balanced('LeastRequest') },
  tcp: { protocol: 'tcp', policy: balanced('LeastRequest') },
  udp: { protocol: 'udp', policy: balanced('RoundRobin') },
};

export type Addresses = Readonly<Record<string, readonly string[]>>;

/** Replies carry `revision`. With `churn`, pods and whole Services are left out, and the listeners change. */
export function manifestsOf(addresses: Addresses, revision: string, churn?: SeededRandom): Manifest[] {
  const responseHeaderModifier = { set: [{ name: 'x-revision', value: revision }] };
  const backends = Object.entries(SERVICES).flatMap(([name, { protocol, policy, rule, filters = [] }]) => {
    if (churn?.oneIn(30)) return [];
    const present = addresses[name]!.filter(() => !churn?.oneIn(5));
    const spec = { targetRefs: [{ kind: 'Service', name }], ...policy };
    const marked = { ...rule, filters: [{ type: 'ResponseHeaderModifier', responseHeaderModifier }, ...filters] };
    return [
      manifest('gateway.networking.k8s.io/v1alpha2', 'BackendLBPolicy', name, { spec }),
      ...backendOf(name, protocol, present, marked),
    ];
  });
  const spare = churn?.oneIn(2) ? [{ name: 'spare', protocol: 'HTTP', port: SPARE_PORT }] : [];
  return [...front(churn?.pick(KEY_PAIRS), spare), ...backends];
}
