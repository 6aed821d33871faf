import type { V1Container, V1EnvVar, V1PodSpec, V1TopologySpreadConstraint } from '@kubernetes/client-node';
import { quantityValue } from '../../crds/quantity.ts';
import { METRICS_PORT } from '../../snapshot/ports.ts';
import { TOKEN_AUDIENCE } from '../../snapshot/wire.ts';
import type { DataplaneSettings } from '../settings.ts';

export const CONFIG_ENTRY = 'config.yaml';
export const CA_ENTRY = 'ca.crt';

const CONFIG_DIR = '/etc/plimsoll';
const TOKEN_DIR = '/var/run/secrets/plimsoll.dev';
/** Safe under Pod Security, and local to the pod. */
const LOW_PORTS = { name: 'net.ipv4.ip_unprivileged_port_start', value: '0' };
/** The rest is for buffers, sockets and code. */
const HEAP_PERCENT = 70;
const MAX_WORKERS_WITHOUT_LIMIT = 4;
const EXIT_SECONDS = 5;

export interface OperatorEndpoint {
  /** `host:port`. An IP, so that a proxy can start while cluster DNS is down. */
  readonly address: string;
  readonly hostname: string;
}

/** Listener ports do not appear here, so editing a listener replaces no pod. */
export function proxyPod(
  name: string,
  selector: Record<string, string>,
  dataplane: DataplaneSettings,
  operator: OperatorEndpoint,
): V1PodSpec {
  const { delay_seconds, drain_seconds } = dataplane.config.shutdown;
  const sysctls = dataplane.podSecurityContext?.sysctls ?? [];
  const token = { audience: TOKEN_AUDIENCE, expirationSeconds: 3600, path: 'token' };
  return {
    serviceAccountName: name,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: delay_seconds + drain_seconds + EXIT_SECONDS,
    securityContext: { ...dataplane.podSecurityContext, sysctls: withDefault(LOW_PORTS, sysctls) },
    imagePullSecrets: dataplane.imagePullSecrets,
    priorityClassName: dataplane.priorityClassName || undefined,
    nodeSelector: dataplane.nodeSelector,
    tolerations: dataplane.tolerations,
    affinity: dataplane.affinity,
    topologySpreadConstraints: dataplane.topologySpreadConstraints?.map((rule) => spreading(rule, selector)),
    containers: [proxyContainer(dataplane, operator)],
    volumes: [
      { name: 'plimsoll-config', configMap: { name } },
      { name: 'plimsoll-token', projected: { sources: [{ serviceAccountToken: token }] } },
      ...(dataplane.extraVolumes ?? []),
    ],
  };
}

function proxyContainer(dataplane: DataplaneSettings, operator: OperatorEndpoint): V1Container {
  const { cpu, memory } = dataplane.resources?.limits ?? {};
  let env = dataplane.extraEnv ?? [];
  // A pod with whole CPUs to itself may have no quota, so the proxy cannot see this limit.
  if (cpu) env = withDefault({ name: 'PLIMSOLL_CPU_LIMIT', value: String(wholeCpus(cpu)) }, env);
  if (memory) env = withDefault(heapLimit(dataplane), env);
  return {
    name: 'proxy',
    image: dataplane.image,
    imagePullPolicy: dataplane.imagePullPolicy,
    args: [
      'proxy',
      `--config=${CONFIG_DIR}/${CONFIG_ENTRY}`,
      `--operator=${operator.address}`,
      `--operator-name=${operator.hostname}`,
      `--ca-file=${CONFIG_DIR}/${CA_ENTRY}`,
      `--token-file=${TOKEN_DIR}/token`,
    ],
    env,
    ports: [{ name: 'metrics', containerPort: METRICS_PORT, protocol: 'TCP' }],
    readinessProbe: {
      httpGet: { path: '/readyz', port: 'metrics' },
      periodSeconds: 1,
      timeoutSeconds: 5,
      failureThreshold: 5,
    },
    livenessProbe: {
      httpGet: { path: '/healthz', port: 'metrics' },
      initialDelaySeconds: 30,
      timeoutSeconds: 5,
      failureThreshold: 6,
    },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    resources: dataplane.resources as V1Container['resources'],
    securityContext: dataplane.securityContext,
    volumeMounts: [
      { name: 'plimsoll-config', mountPath: CONFIG_DIR, readOnly: true },
      { name: 'plimsoll-token', mountPath: TOKEN_DIR, readOnly: true },
      ...(dataplane.extraVolumeMounts ?? []),
    ],
  };
}

function wholeCpus(quantity: string | number): number {
  return Math.ceil(quantityValue(quantity)!);
}

/** Node reads the container's memory limit itself, and gives this percentage to each worker and the main thread. */
function heapLimit({ config, resources }: DataplaneSettings): V1EnvVar {
  const workers = config.workers ?? wholeCpus(resources?.limits?.cpu ?? MAX_WORKERS_WITHOUT_LIMIT);
  const percent = Math.max(1, Math.floor(HEAP_PERCENT / (workers + 1)));
  return { name: 'NODE_OPTIONS', value: `--max-old-space-size-percentage=${percent}` };
}

function withDefault<T extends { name: string }>(item: T, given: readonly T[]): T[] {
  return given.some(({ name }) => name === item.name) ? [...given] : [item, ...given];
}

function spreading(
  rule: Readonly<V1TopologySpreadConstraint>,
  matchLabels: Record<string, string>,
): V1TopologySpreadConstraint {
  return rule.labelSelector ? rule : { labelSelector: { matchLabels }, matchLabelKeys: ['pod-template-hash'], ...rule };
}
