// Warnings for kinds and annotations that configure other gateways, and that Plimsoll ignores.
import type { Problem } from '../../crds/validate.ts';
import { ROUTE_KINDS } from '../../operator/translate/translation.ts';
import { isRecord } from '../../snapshot/shape.ts';

const USE_ROUTE = 'use an HTTPRoute, with a BackendLBPolicy for sessions and balancing';
const USE_POLICY = 'use a BackendLBPolicy for sessions, balancing and limits';
const USE_SERVICE = 'use a Service, with an EndpointSlice for addresses outside the cluster';
const KEEP_PROTECTION =
  'If it protects a backend, move that protection to a RouteFilter, the backend or a proxy in front of it';
const USE_MIGRATE = 'use a Gateway and an HTTPRoute, which `plimsoll migrate` prints for ingress-nginx';

/** By group and kind. */
const ALTERNATIVES: ReadonlyMap<string, string> = new Map([
  ['/Endpoints', 'list the addresses in an EndpointSlice'],
  ['networking.k8s.io/Ingress', USE_MIGRATE],
  ['extensions/Ingress', USE_MIGRATE],
  [
    'gateway.networking.x-k8s.io/XBackendTrafficPolicy',
    'use a BackendLBPolicy, which has sessionPersistence and retryConstraint too',
  ],
  ['gateway.networking.x-k8s.io/XListenerSet', 'use a ListenerSet of gateway.networking.k8s.io/v1'],
  ['gateway.networking.x-k8s.io/XBackend', USE_SERVICE],
  ['gateway.envoyproxy.io/Backend', USE_SERVICE],
  ['gateway.envoyproxy.io/BackendTrafficPolicy', `${USE_POLICY}. ${KEEP_PROTECTION}`],
  ['networking.istio.io/DestinationRule', `${USE_POLICY}, and a BackendTLSPolicy for TLS`],
  ['networking.istio.io/VirtualService', USE_ROUTE],
  ['projectcontour.io/HTTPProxy', USE_ROUTE],
  ['route.openshift.io/Route', USE_ROUTE],
  ['traefik.io/IngressRoute', USE_ROUTE],
]);

const TARGET_KINDS: readonly unknown[] = ['Gateway', 'GatewayClass', 'ListenerSet', 'Service', ...ROUTE_KINDS];

/** Every Gateway API policy names its targets in the same way, whichever project defines it. */
function isPolicy(spec: unknown): boolean {
  if (!isRecord(spec)) return false;
  const refs = [spec.targetRef, spec.targetRefs, spec.targetSelectors].flat();
  return refs.some((ref) => isRecord(ref) && TARGET_KINDS.includes(ref.kind));
}

export function noteSkipped(group: string, kind: string, spec: unknown): Problem | undefined {
  const ofPolicy = isPolicy(spec) ? `${USE_POLICY}. ${KEEP_PROTECTION}` : undefined;
  const alternative = ALTERNATIVES.get(`${group}/${kind}`) ?? ofPolicy;
  return alternative === undefined ? undefined : { path: ['kind'], message: `${kind} is skipped; ${alternative}` };
}

/** Annotations that other gateways read on Services and routes. */
const FOREIGN_ANNOTATION =
  /^((nginx|traefik|alb)\.ingress\.kubernetes\.io|konghq\.com|projectcontour\.io|(ingress\.)?haproxy\.org)\//;
const TOPOLOGY_ANNOTATION = /^service\.kubernetes\.io\/topology-(mode|aware-hints)$/;

export function noteAnnotations(annotations: Readonly<Record<string, string>> = {}): Problem[] {
  return Object.keys(annotations).flatMap((name) => {
    const path = ['metadata', 'annotations', name];
    if (TOPOLOGY_ANNOTATION.test(name)) {
      const fix = "to keep traffic in the proxy's zone, set trafficDistribution: PreferSameZone";
      return [{ path, message: `has no effect on traffic through a Gateway; ${fix}` }];
    }
    const message = `is for another gateway, and has no effect; ${USE_POLICY}. ${KEEP_PROTECTION}`;
    return FOREIGN_ANNOTATION.test(name) ? [{ path, message }] : [];
  });
}
