import type { V1ManagedFieldsEntry, V1OwnerReference } from '@kubernetes/client-node';
import { RESOURCES, type Resource } from '../kube/resources.ts';
import type { KubeObject } from '../translate/translation.ts';

/** What a Gateway gets, in the order of writing. */
export const PROXY_RESOURCES = {
  ServiceAccount: { kind: 'ServiceAccount', apiVersion: 'v1', plural: 'serviceaccounts' },
  ConfigMap: { kind: 'ConfigMap', apiVersion: 'v1', plural: 'configmaps' },
  Deployment: { kind: 'Deployment', apiVersion: 'apps/v1', plural: 'deployments' },
  Service: RESOURCES.Service,
  PodDisruptionBudget: { kind: 'PodDisruptionBudget', apiVersion: 'policy/v1', plural: 'poddisruptionbudgets' },
  HorizontalPodAutoscaler: {
    kind: 'HorizontalPodAutoscaler',
    apiVersion: 'autoscaling/v2',
    plural: 'horizontalpodautoscalers',
  },
} as const satisfies Record<string, Resource>;

export type ProxyKind = keyof typeof PROXY_RESOURCES;

export const PROXY_KINDS = Object.keys(PROXY_RESOURCES) as ProxyKind[];

/** An object as the API server has it. */
export interface LiveObject extends KubeObject {
  readonly metadata: KubeObject['metadata'] & {
    readonly ownerReferences?: readonly V1OwnerReference[];
    readonly managedFields?: readonly V1ManagedFieldsEntry[];
  };
  readonly data?: Readonly<Record<string, string>>;
}

/** An object as we want it. */
export interface DesiredObject {
  readonly metadata: Pick<LiveObject['metadata'], 'name' | 'namespace' | 'labels' | 'annotations' | 'ownerReferences'>;
  readonly spec?: object;
  readonly data?: Readonly<Record<string, string>>;
  readonly automountServiceAccountToken?: boolean;
}
