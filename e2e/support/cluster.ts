import manifest from '../../package.json' with { type: 'json' };
import { run } from './command.ts';
import { kubectl } from './kubectl.ts';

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

export interface Write {
  at: Date;
  /** For a pod, `system:serviceaccount:<namespace>:<name>`. */
  user: string;
  /** The pod whose token was used. */
  pod: string | undefined;
  verb: string;
  /** With its subresource, as in `gateways/status`. */
  resource: string;
  namespace: string | undefined;
  name: string | undefined;
  code: number;
}

/** Every write that a client has sent to the API since then, refused ones too. */
export async function writesSince(since: Date): Promise<Write[]> {
  // The last line may be half written.
  const lines = (await run('hack/cluster', ['audit-log'])).stdout.split('\n').slice(0, -1);
  return lines
    .map((line) => JSON.parse(line))
    .map(({ requestReceivedTimestamp, user, verb, objectRef, responseStatus }) => ({
      at: new Date(requestReceivedTimestamp),
      user: user.username,
      pod: user.extra?.['authentication.kubernetes.io/pod-name']?.[0],
      verb,
      resource: [objectRef.resource, objectRef.subresource].filter(Boolean).join('/'),
      namespace: objectRef.namespace,
      name: objectRef.name,
      code: responseStatus.code,
    }))
    .filter((write) => write.at >= since);
}
