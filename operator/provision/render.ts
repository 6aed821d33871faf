import type {
  V1DeploymentSpec,
  V1PodDisruptionBudgetSpec,
  V1ServicePort,
  V1ServiceSpec,
  V2HorizontalPodAutoscalerSpec,
} from '@kubernetes/client-node';
import { stringify } from 'yaml';
import { YAML_DIALECT } from '../../platform/yaml-dialect.ts';
import type { DataplaneSettings } from '../settings.ts';
import type { GatewayPlan } from '../translate/translation.ts';
import { ACCEPTED_ENTRY } from './accepted-gateway.ts';
import type { DesiredObject } from './kinds.ts';
import { fingerprint, proxyName } from './names.ts';
import { GATEWAY_ANNOTATION, MANAGED_BY, ownerReference, podSelector } from './ownership.ts';
import { annotationsForPods } from './pod-annotations.ts';
import { CA_ENTRY, CONFIG_ENTRY, proxyPod, type OperatorEndpoint } from './proxy-pod.ts';

/** As the proxy reads it. Sorted, so that the same settings have the same hash wherever each one came from. */
const CONFIG_FORMAT = { version: YAML_DIALECT.version, sortMapEntries: true };

export interface RenderContext {
  readonly dataplane: DataplaneSettings;
  readonly operator: OperatorEndpoint;
  readonly caBundle: string;
}

/** A kind that is absent is not wanted. */
export interface ProxyObjects {
  readonly ConfigMap: DesiredObject;
  readonly Deployment: DesiredObject;
  readonly Service: DesiredObject;
  readonly PodDisruptionBudget?: DesiredObject;
  readonly HorizontalPodAutoscaler?: DesiredObject;
}

/** What all of a Gateway's objects carry (GEP-1762). */
function metadataOf(plan: GatewayPlan): DesiredObject['metadata'] {
  return {
    name: proxyName(plan.name),
    namespace: plan.namespace,
    labels: { ...plan.labels, ...podSelector(plan), ...MANAGED_BY },
    annotations: { ...plan.annotations, [GATEWAY_ANNOTATION]: plan.name },
    ownerReferences: [ownerReference(plan)],
  };
}

/** Two clusters may share a store of rate limits, and each have a Gateway of the same name. */
function withKeyPrefix(config: DataplaneSettings['config'], { uid }: GatewayPlan): DataplaneSettings['config'] {
  const store = config.rate_limit;
  return store?.url && !store.key_prefix
    ? { ...config, rate_limit: { ...store, key_prefix: `plimsoll:${uid}` } }
    : config;
}

export function renderServiceAccount(plan: GatewayPlan): DesiredObject {
  return { metadata: metadataOf(plan), automountServiceAccountToken: false };
}

/** The other objects, given the ServiceAccount's uid. The Deployment has no replica count: see `replicasFor`. */
export function renderProxyObjects(plan: GatewayPlan, accountUid: string, context: RenderContext): ProxyObjects {
  const { dataplane, operator, caBundle } = context;
  const metadata = metadataOf(plan);
  const { name, labels, annotations } = metadata;
  const selector = podSelector(plan);
  const config = stringify({ dataplane: { config: withKeyPrefix(dataplane.config, plan) } }, CONFIG_FORMAT);
  const { service, podDisruptionBudget: budget, autoscaling } = dataplane;

  const deployment: V1DeploymentSpec = {
    revisionHistoryLimit: 3,
    strategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0, maxSurge: '50%' } },
    selector: { matchLabels: selector },
    template: {
      metadata: {
        labels: { ...dataplane.podLabels, ...labels },
        annotations: {
          ...dataplane.podAnnotations,
          ...annotationsForPods(annotations),
          // The config is read once, so a change must replace the pods. The CA is read at each connection.
          'plimsoll.dev/config-hash': fingerprint(config, 16),
          // A recreated ServiceAccount must replace the pods: their tokens are invalid, and are renewed only about
          // hourly.
          'plimsoll.dev/service-account-uid': accountUid,
        },
      },
      spec: proxyPod(name, selector, dataplane, operator),
    },
  };
  const disruption: V1PodDisruptionBudgetSpec = {
    maxUnavailable: budget?.maxUnavailable,
    unhealthyPodEvictionPolicy: 'AlwaysAllow',
    selector: { matchLabels: selector },
  };
  return {
    ConfigMap: {
      metadata,
      data: {
        [CONFIG_ENTRY]: config,
        [CA_ENTRY]: caBundle,
        ...(plan.accepted && { [ACCEPTED_ENTRY]: JSON.stringify(plan.accepted) }),
      },
    },
    Deployment: { metadata, spec: deployment },
    Service: {
      metadata: {
        ...metadata,
        labels: { ...service.labels, ...labels },
        annotations: { ...service.annotations, ...annotations },
      },
      spec: serviceSpec(plan, service),
    },
    ...(budget?.enabled && { PodDisruptionBudget: { metadata, spec: disruption } }),
    ...(autoscaling?.enabled && { HorizontalPodAutoscaler: { metadata, spec: autoscalerSpec(name, autoscaling) } }),
  };
}

/**
 * Under an autoscaler we repeat the count that is there. Leaving it out would reset it to 1 for as long as we are its
 * only manager, which is until the autoscaler first changes it.
 */
export function replicasFor(dataplane: DataplaneSettings, autoscaled: boolean, current: number | undefined): number {
  if (dataplane.autoscaling?.enabled) return current ?? dataplane.autoscaling.minReplicas;
  return (autoscaled ? (current ?? dataplane.replicas) : (dataplane.replicas ?? current)) ?? 1;
}

function servicePort({ port, protocol }: GatewayPlan['ports'][number]): V1ServicePort {
  return { name: `${protocol.toLowerCase()}-${port}`, port, targetPort: port, protocol };
}

function serviceSpec(plan: GatewayPlan, service: DataplaneSettings['service']): V1ServiceSpec {
  return {
    type: service.type,
    selector: podSelector(plan),
    ports: plan.ports.map(servicePort),
    ipFamilyPolicy: service.ipFamilyPolicy || undefined,
    // Never externalIPs: nothing checks those, so whoever may edit a Gateway could capture any address.
    ...(plan.address && { [service.type === 'LoadBalancer' ? 'loadBalancerIP' : 'clusterIP']: plan.address }),
    ...(service.type !== 'ClusterIP' && { externalTrafficPolicy: service.externalTrafficPolicy ?? 'Local' }),
    ...(service.type === 'LoadBalancer' && {
      loadBalancerClass: service.loadBalancerClass || undefined,
      loadBalancerSourceRanges: service.loadBalancerSourceRanges,
    }),
  };
}

function autoscalerSpec(
  name: string,
  { minReplicas, maxReplicas, targetCPUUtilizationPercentage }: NonNullable<DataplaneSettings['autoscaling']>,
): V2HorizontalPodAutoscalerSpec {
  const target = { type: 'Utilization', averageUtilization: targetCPUUtilizationPercentage };
  return {
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name },
    minReplicas,
    maxReplicas,
    metrics: [{ type: 'Resource', resource: { name: 'cpu', target } }],
  };
}
