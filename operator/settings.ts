import { readFileSync } from 'node:fs';
import type { V1Container, V1PodSpec, V1ServiceSpec } from '@kubernetes/client-node';
import { parse } from 'yaml';
import { METRICS_PORT } from '../snapshot/ports.ts';

/** The port of the operator's Service, whichever port its pods listen on. */
export const SNAPSHOT_PORT = 9444;
export const DEFAULT_PORTS = { webhook: 9443, snapshots: SNAPSHOT_PORT, metrics: METRICS_PORT };

type Strings = Readonly<Record<string, string>>;
type Quantities = Readonly<Record<string, string | number>>;
type PodField =
  | 'imagePullSecrets'
  | 'priorityClassName'
  | 'nodeSelector'
  | 'tolerations'
  | 'affinity'
  | 'topologySpreadConstraints';

/** The chart's `dataplane` values, with the image resolved and no key. `values.yaml` describes each. */
export interface DataplaneSettings extends Readonly<Pick<V1PodSpec, PodField>> {
  readonly image: string;
  readonly imagePullPolicy: string;
  /** Absent: the count is the user's to set. */
  readonly replicas?: number;
  readonly autoscaling?: {
    readonly enabled: boolean;
    readonly minReplicas: number;
    readonly maxReplicas: number;
    readonly targetCPUUtilizationPercentage: number;
  };
  readonly podDisruptionBudget?: { readonly enabled: boolean; readonly maxUnavailable: number | string };
  readonly service: Pick<V1ServiceSpec, 'loadBalancerClass' | 'loadBalancerSourceRanges' | 'ipFamilyPolicy'> & {
    readonly type: 'LoadBalancer' | 'NodePort' | 'ClusterIP';
    readonly externalTrafficPolicy?: 'Local' | 'Cluster';
    readonly labels?: Strings;
    readonly annotations?: Strings;
  };
  readonly rateLimit?: { readonly existingSecret?: string };
  /** Goes to the proxy whole; only what the operator reads is typed here. */
  readonly config: {
    readonly workers?: number;
    readonly rate_limit?: { readonly url?: string; readonly key_prefix?: string };
    readonly external_names?: readonly string[];
    readonly shutdown: { readonly delay_seconds: number; readonly drain_seconds: number };
  };
  readonly resources?: { readonly requests?: Quantities; readonly limits?: Quantities };
  readonly podLabels?: Strings;
  readonly podAnnotations?: Strings;
  readonly podSecurityContext?: Readonly<V1PodSpec['securityContext']>;
  readonly securityContext?: V1Container['securityContext'];
  readonly extraEnv?: V1Container['env'];
  readonly extraVolumes?: V1PodSpec['volumes'];
  readonly extraVolumeMounts?: V1Container['volumeMounts'];
}

/** What the chart tells the operator. Names are those of objects in `namespace`. */
export interface OperatorSettings {
  readonly namespace: string;
  readonly logLevel: string;
  /** Where the pods listen. */
  readonly ports?: Readonly<Record<keyof typeof DEFAULT_PORTS, number>>;
  readonly serviceName: string;
  readonly leaseName: string;
  readonly webhookConfigurationName: string;
  readonly certificate: {
    /** Where the operator keeps what it serves. */
    readonly secretName: string;
    /** Where cert-manager puts its certificate, if the chart asks it for one. */
    readonly issuedSecretName: string;
    /** How long a new CA is published before a certificate of its is served. */
    readonly trustDelaySeconds: number;
  };
  /** The master key's Secret. Absent: the proxies read a key file. */
  readonly sessionKey?: { readonly secretName: string; readonly generate: boolean };
  readonly dataplane: DataplaneSettings;
}

const REQUIRED = [
  'namespace',
  'logLevel',
  'serviceName',
  'leaseName',
  'webhookConfigurationName',
  'certificate',
  'dataplane',
] as const;

/** The chart's schema has checked the values, so this only catches a file that the chart did not write. */
export function loadOperatorSettings(path: string): OperatorSettings {
  let settings: OperatorSettings | null;
  try {
    settings = parse(readFileSync(path, 'utf8')) as OperatorSettings | null;
  } catch (cause) {
    throw new Error(`cannot read the operator's settings in ${path}: ${(cause as Error).message}`, { cause });
  }
  const missing = REQUIRED.filter((field) => !settings?.[field]);
  if (!settings || missing.length > 0) {
    throw new Error(`${path} lacks ${missing.join(', ')}; the Helm chart writes this file`);
  }
  return settings;
}

/** The name in the operator's certificate, which the API server and the proxies both check. */
export function operatorHostname({ serviceName, namespace }: OperatorSettings): string {
  return `${serviceName}.${namespace}.svc`;
}
