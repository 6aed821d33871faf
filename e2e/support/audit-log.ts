import { run } from './command.ts';
import { RELEASE, RELEASE_NAMESPACE } from './release.ts';

export const OPERATOR_USER = `system:serviceaccount:${RELEASE_NAMESPACE}:${RELEASE}`;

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

/** What the operators have stored or tried to, but for their Lease. A TokenReview stores nothing. */
export async function operatorWritesSince(since: Date) {
  return (await writesSince(since)).filter(
    ({ user, resource }) => user === OPERATOR_USER && !['leases', 'tokenreviews'].includes(resource),
  );
}
