// The values in the tables of `model.ts`. One stage writes each, and later stages read it.
import type { IListenerNamespaces } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/ListenerNamespaces';
import type { PolicyFeatures, Strategy } from '../../crds/policy.ts';
import type { Problem } from '../../crds/validate.ts';
import type { BackendTls, ClientValidation } from '../../snapshot/types.ts';
import type { Refusal } from './conditions.ts';
import type { ListenerClaim } from './conflicts.ts';
import type { Note } from './notes.ts';
import type { Metadata, Resources } from './resources.ts';
import type { Condition, GatewayPlan, ObjectKey } from './translation.ts';

export interface CertificateInfo {
  /** Why clients that check certificates reject it now. */
  readonly problem?: string;
  /** In lower case. Without alternative names, the common name. */
  readonly hostnames: readonly string[];
}

/** What routes and clusters need from a Service. The cluster IP is left out, because traffic goes straight to pods. */
export interface ServicePorts {
  /** Only for the type ExternalName. In lower case, without a final dot. */
  readonly externalName?: string;
  readonly primaryFamily: string;
  readonly kubeProxy: {
    readonly sessionAffinity?: string;
    readonly internalTrafficPolicy?: string;
    readonly trafficDistribution?: string;
  };
  readonly ports: readonly {
    readonly name: string;
    readonly port: number;
    readonly protocol: string;
    readonly appProtocol?: string;
    /** Only for the type ExternalName, which has no slices to give it. */
    readonly targetPort?: number;
  }[];
}

/** The endpoints of one slice. In the family `FQDN`, each address is a name that is allowed. */
export interface Slice {
  readonly family: string;
  readonly ports: readonly { readonly name: string; readonly port: number }[];
  readonly members: readonly {
    readonly pod?: string;
    readonly address: string;
    readonly readiness: Readiness;
    readonly zone?: string;
  }[];
}

export type Readiness = 'ready' | 'draining' | 'unready';

/** A BackendLBPolicy that competes for one Service. */
export interface PolicyCandidate {
  readonly policy: Pick<Metadata, 'name' | 'namespace' | 'creationTimestamp'>;
  readonly features: PolicyFeatures;
  readonly targetIndex: number;
}

/** A policy's status, without the parts that depend on Services and other policies. */
export interface PolicyReport {
  readonly metadata: Metadata;
  /** Each Service once, with its index in `spec.targetRefs`. */
  readonly targets: readonly { readonly name: string; readonly index: number }[];
  readonly strategy: Strategy;
  readonly errors: readonly Problem[];
  readonly competes: boolean;
}

/** A BackendTLSPolicy that competes for one Service, or for one port of it. */
export interface TlsCandidate {
  readonly key: ObjectKey;
  readonly rank: string;
  readonly portName?: string;
  /** Absent: the policy is invalid. It still competes, so that its traffic fails and is never sent unencrypted. */
  readonly tls?: BackendTls;
}

/** A BackendTLSPolicy's status, without the parts that depend on Services, routes and other policies. */
export interface TlsPolicyReport {
  readonly metadata: Metadata;
  readonly targets: readonly ({ readonly service: ObjectKey; readonly portName?: string } | Refusal)[];
  readonly invalid?: Refusal;
  readonly unresolved: readonly Refusal[];
  readonly notes: readonly Note[];
  /** How many ancestors of ours its status can hold. */
  readonly room: number;
}

/** The client certificate check of the HTTPS listeners on one port. */
export interface ClientCheck {
  readonly validation?: ClientValidation;
  /** The check cannot be enforced, so these listeners must not serve. */
  readonly refusal?: Refusal;
  readonly unresolved: readonly Refusal[];
}

/** A Gateway's `spec.tls`, which also applies to its ListenerSets. Refusals have their full path. */
export interface GatewayTls {
  readonly defaultCheck: ClientCheck;
  readonly checksByPort: ReadonlyMap<number, ClientCheck>;
  /** The Secret's `ObjectKey`. */
  readonly backendCertificate?: string | Refusal;
}

/** A Gateway or ListenerSet, as routes see it. Keep it small: any change reruns all its routes. */
export interface Parent {
  /** Such as `Gateway shop/public`. */
  readonly title: string;
  readonly namespace: string;
  /** The Gateway whose proxies serve it. */
  readonly gateway: ObjectKey;
  readonly sections: readonly Section[];
}

/** A listener, as routes see it. */
export interface Section {
  readonly name: string;
  /** Its name in the snapshot. */
  readonly listener: string;
  readonly port: number;
  readonly hostname?: string;
  readonly terminatesTls: boolean;
  readonly kinds: readonly string[];
  readonly namespaces: IListenerNamespaces;
  /** A route can attach to a broken listener, but gets no traffic from it. */
  readonly served: boolean;
}

/** A listener's status, without the parts that depend on routes and proxies. */
export interface ListenerReport {
  readonly section: Pick<Section, 'name' | 'listener' | 'kinds' | 'served'>;
  readonly conflict?: Refusal;
  readonly conditions: readonly Condition[];
}

/** A Gateway's status and plan, without the parts that depend on ListenerSets, routes and proxies. */
export interface GatewayReport {
  readonly metadata: Metadata;
  readonly accepted: boolean;
  /** It is not accepted, and serves its last accepted version. */
  readonly servesEarlier: boolean;
  readonly takesListenerSets: boolean;
  readonly plan: Omit<GatewayPlan, 'ports'>;
  readonly unusableAddress?: Refusal;
  readonly conditions: readonly Condition[];
  readonly problems: readonly (Refusal | undefined)[];
  readonly notes: readonly Note[];
  readonly listeners: readonly ListenerReport[];
}

/** A Gateway of ours, as ListenerSets see it. */
export interface SetParent {
  readonly namespace: string;
  readonly accepted: boolean;
  readonly namespaces: IListenerNamespaces;
  readonly claims: readonly ListenerClaim[];
  readonly tls: GatewayTls;
}

/** An allowed ListenerSet, which competes for ports and hostnames. */
export interface SetCandidate {
  readonly key: ObjectKey;
  readonly rank: string;
  readonly claims: readonly ListenerClaim[];
}

/** A ListenerSet whose parent is a Gateway of ours. */
export interface SetAttachment {
  readonly set: Resources['ListenerSet'];
  readonly gateway: ObjectKey;
  readonly refusal?: Refusal;
}

/** A ListenerSet's status, without the parts that depend on routes and proxies. */
export interface ListenerSetReport {
  readonly metadata: Metadata;
  readonly gateway: ObjectKey;
  readonly accepted: boolean;
  readonly invalid?: Refusal;
  readonly problems: readonly (Refusal | undefined)[];
  readonly listeners: readonly ListenerReport[];
}
