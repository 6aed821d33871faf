import type { IGatewaySpec } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/GatewaySpec';
import { OWN_KINDS } from '../../crds/kinds.ts';
import type { GatewayParametersSpec } from '../../crds/gatewayparameters.generated.ts';
import type { Problem } from '../../crds/validate.ts';
import type { Delta } from '../../snapshot/delta.ts';
import type { Fault } from './graph.ts';

export const CONTROLLER_NAME = 'plimsoll.dev/gateway-controller';
export const GATEWAY_CLASS_NAME = 'plimsoll';

/** The API server rejects a policy's status with more ancestors. */
export const MAX_ANCESTORS = 16;

export const ROUTE_KINDS = ['HTTPRoute', 'GRPCRoute', 'TLSRoute', 'TCPRoute', 'UDPRoute'] as const;

export const GATEWAY_API_KINDS = [
  'GatewayClass',
  'Gateway',
  'ListenerSet',
  ...ROUTE_KINDS,
  'ReferenceGrant',
  'BackendTLSPolicy',
] as const;

/** The kinds that translation reads. */
export const KINDS = [
  ...GATEWAY_API_KINDS,
  ...OWN_KINDS,
  'Namespace',
  'Service',
  'EndpointSlice',
  'Secret',
  'ConfigMap',
] as const;

export type Kind = (typeof KINDS)[number];

/** Of these kinds, only the objects that something refers to are needed. */
export type OnDemandKind = 'Secret' | 'ConfigMap';

/** `namespace/name`, or the name alone for a kind without namespaces. */
export type ObjectKey = string;

/** An object as the API server's JSON gives it: defaults applied, timestamps as strings. */
export interface KubeObject {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly uid?: string;
    readonly resourceVersion?: string;
    readonly generation?: number;
    readonly creationTimestamp?: string;
    readonly deletionTimestamp?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  readonly spec?: unknown;
  readonly status?: unknown;
}

export function keyOf({ metadata: { namespace, name } }: KubeObject): ObjectKey {
  return namespace ? `${namespace}/${name}` : name;
}

/** The state of a Gateway's proxies. It decides `Programmed` and `status.addresses`. */
export interface DataPlaneState {
  readonly addresses: readonly { readonly type: 'IPAddress' | 'Hostname'; readonly value: string }[];
  /** Why the Gateway is not programmed, as the condition's reason and message. Absent: it is. */
  readonly pending?: {
    readonly reason: string;
    readonly message: string;
    /** The proxies are serving anyway, so the listeners count as programmed. */
    readonly serving?: true;
  };
}

/** Valid GatewayParameters. The metadata tells which of two versions is newer. */
export interface AcceptedParameters {
  readonly uid?: string;
  readonly generation?: number;
  readonly creationTimestamp?: string;
  readonly spec: GatewayParametersSpec;
}

/** A Gateway as it was last accepted. While a later edit is refused, this is what it serves. */
export interface AcceptedGateway {
  readonly uid?: string;
  readonly generation?: number;
  /** The address that its Service asked for. */
  readonly address?: string;
  readonly spec: IGatewaySpec;
  /** Those that `spec` names, as they were then. */
  readonly parameters?: AcceptedParameters;
}

/** An installed CRD of Gateway API. */
export interface Schema {
  /** Such as `v1.7.1`, from its annotation. */
  readonly bundleVersion?: string;
  /** Its rules have `retry`, which the standard channel lacks before v1.7. */
  readonly hasRetry: boolean;
  /** Its filters have `externalAuth`, which the standard channel lacks. */
  readonly hasExternalAuth: boolean;
}

/** An input without a value is a removal. Our `status`, `resourceVersion` and `managedFields` are ignored. */
export type Input =
  | { readonly kind: Kind; readonly key: ObjectKey; readonly value?: KubeObject }
  | { readonly kind: 'DataPlane'; readonly key: ObjectKey; readonly value?: DataPlaneState }
  | { readonly kind: 'Accepted'; readonly key: ObjectKey; readonly value?: AcceptedGateway }
  | { readonly kind: 'Schema'; readonly key: Kind; readonly value?: Schema }
  /** In milliseconds since 1970. Until it is given, no certificate counts as expired. */
  | { readonly kind: 'Clock'; readonly key: 'now'; readonly value: number };

/** Has no `lastTransitionTime`, since translation knows no earlier status. */
export interface Condition {
  readonly type: string;
  readonly status: 'True' | 'False' | 'Unknown';
  readonly reason: string;
  readonly message: string;
  readonly observedGeneration?: number;
}

/** An error or a note, with the path of its field and its condition's reason. */
export interface StatusProblem extends Problem {
  readonly reason: string;
}

export interface StatusChange {
  readonly kind: Kind;
  readonly key: ObjectKey;
  /**
   * The object's `status` in its API shape. `parents` and `ancestors` have only our entries. Absent: the object is gone
   * or is not ours, so our entries must be removed from it.
   */
  readonly status?: Readonly<Record<string, unknown>>;
  /** Present with `status`. Empty when all is accepted and resolved. */
  readonly errors?: readonly StatusProblem[];
  /** Present with `status`. Problems that do not stop the object from being served. */
  readonly notes?: readonly StatusProblem[];
}

/** What the provisioner needs to know. A Gateway that has never been accepted has no ports. */
export interface GatewayPlan {
  readonly namespace: string;
  readonly name: string;
  readonly uid?: string;
  /** The IP address that its Service must ask for. */
  readonly address?: string;
  /** The ports of its accepted listeners and ListenerSets, sorted, without duplicates. */
  readonly ports: readonly { readonly port: number; readonly protocol: 'TCP' | 'UDP' }[];
  /** From `spec.infrastructure`. */
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  /** Its overrides of the release's values. */
  readonly parameters?: GatewayParametersSpec;
  /** Its `parametersRef` is broken and no accepted version is known, so its objects must stay as they are. */
  readonly lacksParameters?: true;
  /** The version that the plan is made from. The caller must store it, and pass it back as an input. */
  readonly accepted?: AcceptedGateway;
}

/** What one batch of inputs changed. In each map, `undefined` is a removal. */
export interface Translation {
  readonly plans: ReadonlyMap<ObjectKey, GatewayPlan | undefined>;
  /** By Gateway. When a Gateway's plan is removed, so are all its entries. */
  readonly deltas: ReadonlyMap<ObjectKey, Delta>;
  readonly statuses: readonly StatusChange[];
  /** Objects that are now referred to (`true`) or no longer are (`false`). Only wanted ones need to be inputs. */
  readonly wanted: readonly { readonly kind: OnDemandKind; readonly key: ObjectKey; readonly wanted: boolean }[];
  /** Objects too malformed to translate, for the log. They have no effect and no status. */
  readonly faults: readonly Fault[];
}
