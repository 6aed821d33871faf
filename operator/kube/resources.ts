import { DEFINITIONS, OWN_KINDS, type OwnKind } from '../../crds/kinds.ts';

/** Where the API server keeps one kind. */
export interface Resource {
  readonly kind: string;
  readonly apiVersion: string;
  readonly plural: string;
  /** A watch reads this version, of the same shape, where `apiVersion` is not served. */
  readonly olderApiVersion?: string;
  /** Objects of this kind may hold status of ours. */
  readonly hasOurStatus?: true;
  /** Its status names no controller, so `managedFields` are kept to tell whether we wrote it. */
  readonly hasUnsignedStatus?: true;
  /** Only the objects that translation looks up are loaded; of the others, only the names are known. */
  readonly onDemand?: true;
}

/** Names one object, or without `name` a collection. `namespace` is absent for all of them, or a kind that has none. */
export interface ObjectRef {
  readonly namespace?: string;
  readonly name?: string;
  readonly subresource?: string;
}

const GATEWAY_API = 'gateway.networking.k8s.io';
const [V1, V1ALPHA2] = [`${GATEWAY_API}/v1`, `${GATEWAY_API}/v1alpha2`];
const WITH_STATUS = { apiVersion: V1, hasOurStatus: true } as const;

const OWN_RESOURCES = Object.fromEntries(
  OWN_KINDS.map((kind) => {
    const { apiVersion, plural } = DEFINITIONS[kind];
    return [kind, { apiVersion, plural, hasOurStatus: true }];
  }),
) as Record<OwnKind, Omit<Resource, 'kind'>>;

function withKinds<K extends string>(rows: Record<K, Omit<Resource, 'kind'>>): Record<K, Resource> {
  const entries = Object.entries<object>(rows).map(([kind, row]) => [kind, { kind, ...row }]);
  return Object.fromEntries(entries) as Record<K, Resource>;
}

/** Each of translation's `KINDS` needs a row here, and is then watched. */
export const RESOURCES = withKinds({
  GatewayClass: { ...WITH_STATUS, plural: 'gatewayclasses' },
  Gateway: { ...WITH_STATUS, plural: 'gateways', hasUnsignedStatus: true },
  HTTPRoute: { ...WITH_STATUS, plural: 'httproutes' },
  ListenerSet: { ...WITH_STATUS, plural: 'listenersets', hasUnsignedStatus: true },
  GRPCRoute: { ...WITH_STATUS, plural: 'grpcroutes' },
  TLSRoute: { ...WITH_STATUS, plural: 'tlsroutes', olderApiVersion: V1ALPHA2 },
  TCPRoute: { ...WITH_STATUS, plural: 'tcproutes', olderApiVersion: V1ALPHA2 },
  UDPRoute: { ...WITH_STATUS, plural: 'udproutes', olderApiVersion: V1ALPHA2 },
  BackendTLSPolicy: { ...WITH_STATUS, plural: 'backendtlspolicies', olderApiVersion: `${GATEWAY_API}/v1alpha3` },
  ReferenceGrant: { apiVersion: V1, plural: 'referencegrants', olderApiVersion: `${GATEWAY_API}/v1beta1` },
  ...OWN_RESOURCES,
  Namespace: { apiVersion: 'v1', plural: 'namespaces' },
  Service: { apiVersion: 'v1', plural: 'services' },
  EndpointSlice: { apiVersion: 'discovery.k8s.io/v1', plural: 'endpointslices' },
  Secret: { apiVersion: 'v1', plural: 'secrets', onDemand: true },
  ConfigMap: { apiVersion: 'v1', plural: 'configmaps', onDemand: true },
  CustomResourceDefinition: { apiVersion: 'apiextensions.k8s.io/v1', plural: 'customresourcedefinitions' },
  Pod: { apiVersion: 'v1', plural: 'pods' },
  Event: { apiVersion: 'v1', plural: 'events' },
  Lease: { apiVersion: 'coordination.k8s.io/v1', plural: 'leases' },
  TokenReview: { apiVersion: 'authentication.k8s.io/v1', plural: 'tokenreviews' },
  ServiceAccount: { apiVersion: 'v1', plural: 'serviceaccounts' },
  Deployment: { apiVersion: 'apps/v1', plural: 'deployments' },
  PodDisruptionBudget: { apiVersion: 'policy/v1', plural: 'poddisruptionbudgets' },
  HorizontalPodAutoscaler: { apiVersion: 'autoscaling/v2', plural: 'horizontalpodautoscalers' },
  ClusterRoleBinding: { apiVersion: 'rbac.authorization.k8s.io/v1', plural: 'clusterrolebindings' },
  ValidatingWebhookConfiguration: {
    apiVersion: 'admissionregistration.k8s.io/v1',
    plural: 'validatingwebhookconfigurations',
  },
});

export function pathOf({ apiVersion, plural }: Resource, { namespace, name, subresource }: ObjectRef): string {
  const segments = [...(namespace ? ['namespaces', namespace] : []), plural, name, subresource];
  const rest = segments.filter((segment) => segment !== undefined).map(encodeURIComponent);
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}/${rest.join('/')}`;
}

/** The inverse of `keyOf`. */
export function refOf(key: string): { namespace?: string; name: string } {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}
