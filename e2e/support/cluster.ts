import manifest from '../../package.json' with { type: 'json' };
import { run } from './command.ts';
import { get, kubectl, type Pod } from './kubectl.ts';

/** The image that `hack/cluster` loads. */
export const IMAGE = `ghcr.io/plimsoll-dev/plimsoll:${manifest.version}`;

export const HAS_CERT_MANAGER = Boolean(process.env.PLIMSOLL_E2E_CERT_MANAGER);

async function cluster(...args: string[]) {
  return (await run('hack/cluster', args)).stdout.trim();
}

export async function installGatewayApi() {
  await kubectl('apply', '--server-side', '--filename', await cluster('crds'));
  await kubectl('wait', 'crd', '--all', '--for=condition=Established');
}

/** Every Gateway and route goes too. */
export async function removeGatewayApi() {
  await kubectl('delete', '--ignore-not-found', '--filename', await cluster('crds'));
}

/** Runs `during` with the API server killed, and returns once it is ready again. */
export async function withoutApiServer<T>(during: () => Promise<T>) {
  await cluster('api-server', 'stop');
  try {
    return await during();
  } finally {
    await cluster('api-server', 'start');
  }
}

/** Runs `during` while every packet between `pod` and these others is lost, with no word to either end. */
export async function withPartition<T>(pod: Pod, others: Pod[], during: () => Promise<T>) {
  for (const { ip } of others) await cluster('partition', 'start', pod.ip, ip);
  try {
    return await during();
  } finally {
    for (const { ip } of others) await cluster('partition', 'stop', pod.ip, ip);
  }
}

/** From the node, since a container's first process ignores SIGKILL and SIGSTOP from inside its pod. */
export async function signalPod(namespace: string, { name }: Pod, signal: string) {
  const { containerID } = (await get('-n', namespace, `pod/${name}`)).status.containerStatuses[0];
  await cluster('signal', signal, containerID);
}

export interface Call {
  at: Date;
  /** For a pod, `system:serviceaccount:<namespace>:<name>`. */
  user: string;
  /** The pod whose token was used. */
  pod: string | undefined;
  verb: string;
  dryRun: boolean;
  group: string;
  /** With its subresource, as in `gateways/status`. */
  resource: string;
  namespace: string | undefined;
  name: string | undefined;
  code: number;
}

/** Every write that a client has sent to the API since then, and every read of the operator's. Refused ones too. */
export async function callsSince(since: Date): Promise<Call[]> {
  // The last line may be half written.
  const lines = (await run('hack/cluster', ['audit-log'])).stdout.split('\n').slice(0, -1);
  return lines
    .map((line) => JSON.parse(line))
    .map(({ requestReceivedTimestamp, requestURI, user, verb, objectRef, responseStatus }) => ({
      at: new Date(requestReceivedTimestamp),
      user: user.username,
      pod: user.extra?.['authentication.kubernetes.io/pod-name']?.[0],
      verb,
      dryRun: /[?&]dryRun=All/.test(requestURI),
      group: objectRef.apiGroup ?? '',
      resource: [objectRef.resource, objectRef.subresource].filter(Boolean).join('/'),
      namespace: objectRef.namespace,
      name: objectRef.name,
      code: responseStatus.code,
    }))
    .filter((call) => call.at >= since);
}

/** What clients have asked the API to store since then, whether or not it did. */
export async function writesSince(since: Date) {
  return (await callsSince(since)).filter(({ verb, dryRun }) => !dryRun && !['get', 'list', 'watch'].includes(verb));
}
