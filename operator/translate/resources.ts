import type {
  IBackendRef,
  IBackendTLSPolicySpec,
  IGatewayClassSpec,
  IGatewaySpec,
  IGRPCRouteSpec,
  IHTTPRouteSpec,
  IListenerSetSpec,
  IParentReference,
  IReferenceGrantSpec,
} from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import type { IEndpointSlice } from 'kubernetes-models/discovery.k8s.io/v1/EndpointSlice';
import type { IServiceSpec } from 'kubernetes-models/v1/ServiceSpec';
import type { OwnKind, OwnSpecs } from '../../crds/kinds.ts';
import { CONTROLLER_NAME, type KubeObject } from './translation.ts';

export const GATEWAY_GROUP = 'gateway.networking.k8s.io';
export const OWN_GROUP = 'plimsoll.dev';

export interface Metadata {
  readonly name: string;
  /** Empty for a kind without namespaces. */
  readonly namespace: string;
  readonly uid?: string;
  readonly generation?: number;
  readonly creationTimestamp?: string;
  readonly labels?: Readonly<Record<string, string>>;
}

export interface Resource<Spec> {
  readonly metadata: Metadata;
  readonly spec: Spec;
}

/** An object that refers to others. */
export interface Referrer {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

/** The spec of a TLSRoute, TCPRoute or UDPRoute, in any version. */
export interface StreamRouteSpec {
  readonly parentRefs?: IParentReference[];
  readonly hostnames?: string[];
  readonly rules: { readonly name?: string; readonly backendRefs?: IBackendRef[] }[];
}

type OwnResources = { [K in OwnKind]: Resource<OwnSpecs[K]> };

/** The parts of each kind that translation reads. */
export interface Resources extends OwnResources {
  GatewayClass: Resource<IGatewayClassSpec>;
  Gateway: Resource<IGatewaySpec>;
  ListenerSet: Resource<IListenerSetSpec>;
  HTTPRoute: Resource<IHTTPRouteSpec>;
  GRPCRoute: Resource<IGRPCRouteSpec>;
  TLSRoute: Resource<StreamRouteSpec>;
  TCPRoute: Resource<StreamRouteSpec>;
  UDPRoute: Resource<StreamRouteSpec>;
  ReferenceGrant: Resource<IReferenceGrantSpec>;
  BackendTLSPolicy: Resource<IBackendTLSPolicySpec> & { readonly foreignAncestors?: number };
  Namespace: { readonly metadata: Metadata };
  Service: Resource<IServiceSpec | undefined>;
  EndpointSlice: { readonly metadata: Metadata } & Pick<IEndpointSlice, 'addressType' | 'endpoints' | 'ports'>;
  Secret: { readonly metadata: Metadata; readonly data?: Readonly<Record<string, string>> };
  ConfigMap: Resources['Secret'];
}

/** Other controllers' entries use space in a policy's status. Our own writes never change their number. */
function countForeignAncestors(status: unknown): { foreignAncestors?: number } {
  const { ancestors } = (status ?? {}) as { ancestors?: readonly { readonly controllerName?: string }[] };
  const foreignAncestors = ancestors?.filter(({ controllerName }) => controllerName !== CONTROLLER_NAME).length;
  return foreignAncestors ? { foreignAncestors } : {};
}

/** Drops the fields that translation ignores, so that our own status writes cause no work. */
export function relevantFields({ apiVersion: _version, kind: _kind, status, ...object }: KubeObject): object {
  const { name, namespace = '', uid, generation, creationTimestamp, labels } = { ...object.metadata };
  const metadata = { name, namespace, uid, generation, creationTimestamp, labels };
  return { ...object, metadata, ...countForeignAncestors(status) };
}
