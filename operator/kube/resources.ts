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
export interface Place {
  readonly namespace?: string;
  readonly name?: string;
  readonly subresource?: string;
}

const GATEWAY_API = 'gateway.networking.k8s.io';

/** Each of translation's `KINDS` needs a row here, and is then watched. */
export const RESOURCES = {
  GatewayClass: { kind: 'GatewayClass', apiVersion: `${GATEWAY_API}/v1`, plural: 'gatewayclasses', hasOurStatus: true },
  Gateway: {
    kind: 'Gateway',
    apiVersion: `${GATEWAY_API}/v1`,
    plural: 'gateways',
    hasOurStatus: true,
    hasUnsignedStatus: true,
  },
  HTTPRoute: { kind: 'HTTPRoute', apiVersion: `${GATEWAY_API}/v1`, plural: 'httproutes', hasOurStatus: true },
  ListenerSet: {
    kind: 'ListenerSet',
    apiVersion: `${GATEWAY_API}/v1`,
    plural: 'listenersets',
    hasOurStatus: true,
    hasUnsignedStatus: true,
  },
  GRPCRoute: { kind: 'GRPCRoute', apiVersion: `${GATEWAY_API}/v1`, plural: 'grpcroutes', hasOurStatus: true },
  TLSRoute: {
    kind: 'TLSRoute',
    apiVersion: `${GATEWAY_API}/v1`,
    plural: 'tlsroutes',
    olderApiVersion: `${GATEWAY_API}/v1alpha2`,
    hasOurStatus: true,
  },
  TCPRoute: {
    kind: 'TCPRoute',
    apiVersion: `${GATEWAY_API}/v1`,
    plural: 'tcproutes',
    olderApiVersion: `${GATEWAY_API}/v1alpha2`,
    hasOurStatus: true,
  },
  UDPRoute: {
    kind: 'UDPRoute',
    apiVersion: `${GATEWAY_API}/v1`,
    plural: 'udproutes',
    olderApiVersion: `${GATEWAY_API}/v1alpha2`,
    hasOurStatus: true,
  },
  BackendTLSPolicy: {
    kind: 'BackendTLSPolicy',
    apiVersion: `${GATEWAY_API}/v1`,
    plural: 'backendtlspolicies',
    olderApiVersion: `${GATEWAY_API}/v1alpha3`,
    hasOurStatus: true,
  },
  ReferenceGrant: {
    kind: 'ReferenceGrant',
    apiVersion: `${GATEWAY_API}/v1`,
    plural: 'referencegrants',
    olderApiVersion: `${GATEWAY_API}/v1beta1`,
  },
  BackendLBPolicy: {
    kind: 'BackendLBPolicy',
    apiVersion: `${GATEWAY_API}/v1alpha2`,
    plural: 'backendlbpolicies',
    hasOurStatus: true,
  },
  Namespace: { kind: 'Namespace', apiVersion: 'v1', plural: 'namespaces' },
  Service: { kind: 'Service', apiVersion: 'v1', plural: 'services' },
  EndpointSlice: { kind: 'EndpointSlice', apiVersion: 'discovery.k8s.io/v1', plural: 'endpointslices' },
  Secret: { kind: 'Secret', apiVersion: 'v1', plural: 'secrets', onDemand: true },
  ConfigMap: { kind: 'ConfigMap', apiVersion: 'v1', plural: 'configmaps', onDemand: true },
  CustomResourceDefinition: {
    kind: 'CustomResourceDefinition',
    apiVersion: 'apiextensions.k8s.io/v1',
    plural: 'customresourcedefinitions',
  },
  Pod: { kind: 'Pod', apiVersion: 'v1', plural: 'pods' },
  Event: { kind: 'Event', apiVersion: 'v1', plural: 'events' },
  Lease: { kind: 'Lease', apiVersion: 'coordination.k8s.io/v1', plural: 'leases' },
  TokenReview: { kind: 'TokenReview', apiVersion: 'authentication.k8s.io/v1', plural: 'tokenreviews' },
} as const satisfies Record<string, Resource>;

export function pathOf({ apiVersion, plural }: Resource, { namespace, name, subresource }: Place): string {
  const segments = [...(namespace ? ['namespaces', namespace] : []), plural, name, subresource];
  const rest = segments.filter((segment) => segment !== undefined).map(encodeURIComponent);
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}/${rest.join('/')}`;
}

/** The inverse of `keyOf`. */
export function placeOf(key: string): { namespace?: string; name: string } {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}
