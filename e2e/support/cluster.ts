import manifest from '../../package.json' with { type: 'json' };
import { run } from './command.ts';
import { get, kubectl, type Pod } from './kubectl.ts';

/** The image that `hack/cluster` loads. */
export const IMAGE = `localhost/plimsoll:${manifest.version}`;

export const HAS_CERT_MANAGER = Boolean(process.env.PLIMSOLL_E2E_CERT_MANAGER);

async function cluster(...args: string[]) {
  return (await run('hack/cluster', args)).stdout.trim();
}

export async function installGatewayApi({ previous = false } = {}) {
  await kubectl('apply', '--server-side', '--filename', await cluster('crds', ...(previous ? ['previous'] : [])));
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
