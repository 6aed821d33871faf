import { resolveOnce } from '../../proxy/dns/external-names.ts';
import { explain } from '../../proxy/explain/explain.ts';
import type { Explanation } from '../../proxy/explain/explanation.ts';
import type { Question } from '../../proxy/explain/question.ts';
import { TrustedProxies } from '../../proxy/routing/client.ts';
import { loadDataplaneConfig } from '../../proxy/runtime/config.ts';
import { readKeyFile } from '../../proxy/runtime/session-key-source.ts';
import { SESSION_KEYS } from '../../snapshot/session-keys.ts';
import { describeFinding, isError } from '../finding.ts';
import { idleSnapshot } from '../local/idle-snapshot.ts';
import { mergeGateways } from '../local/merge.ts';
import { OfflineCluster } from '../local/offline-cluster.ts';
import { review } from '../local/review.ts';
import { ManifestLoader } from '../manifests/loader.ts';

function limitsOfFiles({ backends }: Explanation): string[] {
  const notes = backends.length > 0 ? ['From files: every pod counts as healthy and idle.'] : [];
  if (backends.some(({ endpointCount, externalNames }) => endpointCount === 0 && !externalNames)) {
    notes.push('Pods come from EndpointSlices: add `kubectl get endpointslices -o yaml`, or ask with --gateway.');
  }
  if (backends.some(({ sessions }) => sessions.some(({ verdict }) => verdict === 'unjudged'))) {
    notes.push('To verify the session, ask with --admin or --gateway, or name the key file in --config.');
  }
  return notes;
}

/** Decides as `plimsoll run` would. Errors in the manifests go to standard error, since they may explain the result. */
export async function explainFromFiles(
  question: Question,
  paths: readonly string[],
  configFile: string | undefined,
): Promise<Explanation> {
  const config = loadDataplaneConfig(configFile);
  const { sessionKeyFile, maxInflightRequests, trustedProxies, zone, externalNames, requestId, tracing } = config;
  const { manifests } = await new ManifestLoader(paths).load();
  const cluster = new OfflineCluster({ externalNames });
  cluster.replace(manifests);
  const { state, findings } = mergeGateways(cluster, config);
  const reviews = [...manifests.values()].flatMap((manifest) => review(cluster, manifest));
  for (const finding of [...reviews, ...findings].filter(isError)) console.error(describeFinding(finding));

  const secrets = sessionKeyFile === undefined ? undefined : { [SESSION_KEYS]: readKeyFile(sessionKeyFile) };
  const snapshot = idleSnapshot(
    { ...(await resolveOnce(state)), secrets: { ...state.secrets, ...secrets } },
    maxInflightRequests,
  );
  snapshot.setZone(zone);
  const explanation = await explain(
    { snapshot, trustedProxies: new TrustedProxies(trustedProxies), requestId, tracing },
    question,
    Date.now(),
  );
  return { ...explanation, notes: [...explanation.notes, ...limitsOfFiles(explanation)] };
}
