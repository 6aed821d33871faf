import { readFileSync } from 'node:fs';
import { IMAGE } from './cluster.ts';
import { send } from './http.ts';
import { apply, rolledOut, type Pod } from './kubectl.ts';

const script = readFileSync(new URL('echo-server.js', import.meta.url), 'utf8');

export interface EchoOptions {
  name: string;
  replicas?: number;
  /** How long a pod stays ready once it is told to stop. */
  drainSeconds?: number;
}

/** A Deployment of echo-server.js, and a Service of the same name on port 8080. */
export function echoManifests(namespace: string, { name, replicas = 1, drainSeconds = 2 }: EchoOptions) {
  const metadata = { namespace, name };
  const labels = { app: name };
  const container = {
    name: 'echo',
    image: IMAGE,
    command: ['node', '--input-type=module', '--eval', script],
    env: [
      { name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      { name: 'SERVICE', value: name },
      { name: 'DRAIN_SECONDS', value: String(drainSeconds) },
    ],
    readinessProbe: { httpGet: { path: '/probe', port: 8081 }, periodSeconds: 1, timeoutSeconds: 10 },
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
  };
  const spec = {
    containers: [container],
    automountServiceAccountToken: false,
    terminationGracePeriodSeconds: drainSeconds + 30,
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
  };
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports: [{ name: 'http', port: 8080 }] } },
  ];
}

/** Deploys these backends together, or changes them, and waits until all are ready. */
export async function deployEcho(namespace: string, ...backends: EchoOptions[]) {
  await apply(backends.flatMap((backend) => echoManifests(namespace, backend)));
  for (const { name } of backends) await rolledOut(namespace, name);
}

export interface EchoStats {
  requests: number;
  inFlight: number;
  /** The most requests that were in flight at once. */
  peak: number;
}

/** `release` answers the held requests, `reset` starts the counts afresh, and `leave` ends a draining pod early. */
export async function tellEcho(pod: Pod, command: 'stats' | 'release' | 'reset' | 'leave') {
  return JSON.parse((await send(`http://${pod.ip}:8081/${command}`)).body) as EchoStats;
}
