import { OWN_KINDS } from '../../crds/kinds.ts';
import { ROUTE_KINDS, type Kind } from '../../operator/translate/translation.ts';
import { printable } from '../../platform/printable.ts';
import { plainMessage } from '../../platform/text-file.ts';
import { describeFinding, isError, UnreadableInput, type Finding } from '../finding.ts';
import { OfflineCluster } from '../local/offline-cluster.ts';
import { notesOf } from '../local/notes.ts';
import { review } from '../local/review.ts';
import { ManifestLoader } from '../manifests/loader.ts';
import { isRoute, type Manifest } from '../manifests/manifest.ts';
import { describeStatus, withTransitionTimes } from '../status-report.ts';

/** The kinds that get a status. No other is printed, so no Secret is. */
const REPORTED: readonly Kind[] = [
  'GatewayClass',
  'Gateway',
  'ListenerSet',
  ...ROUTE_KINDS,
  ...OWN_KINDS,
  'BackendTLSPolicy',
];

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

function asText(cluster: OfflineCluster, reported: readonly Manifest[], findings: readonly Finding[]): string {
  const statuses = reported.flatMap((manifest) => [
    `${manifest.title} (${manifest.locate([])})`,
    ...describeStatus(cluster.statuses.get(manifest.title)?.status).map((line) => `  ${line}`),
  ]);
  const counts = (['error', 'warning', 'note'] as const).map((kind) =>
    count(findings.filter(({ severity }) => severity === kind).length, kind),
  );
  const summary = [count(cluster.manifests.size, 'object'), ...counts].join(', ');
  return [statuses.map(printable), findings.map(describeFinding), [summary]]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function asJson(cluster: OfflineCluster, reported: readonly Manifest[]): string {
  const now = new Date().toISOString().replace(/\.\d+/, '');
  const items = reported.map((manifest) => {
    const unclaimed = isRoute(manifest) ? { parents: [] } : { conditions: [] };
    return {
      ...manifest.object,
      status: withTransitionTimes(cluster.statuses.get(manifest.title)?.status ?? unclaimed, now),
    };
  });
  return JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, undefined, 2);
}

async function externalNamesIn(config: string): Promise<readonly string[]> {
  const { loadExternalNames } = await import('../../proxy/runtime/config.ts');
  try {
    return loadExternalNames(config);
  } catch (error) {
    throw new UnreadableInput([{ severity: 'error', place: config, message: plainMessage((error as Error).cause) }]);
  }
}

export interface CheckOptions {
  readonly config?: string;
  readonly output: 'text' | 'json';
}

export async function check(paths: readonly string[], { config, output }: CheckOptions): Promise<void> {
  const externalNames = config === undefined ? [] : await externalNamesIn(config);
  const { manifests, warnings, blank } = await new ManifestLoader(paths, { refusesEmpty: true }).load();
  // No input usually means that an earlier command in the pipeline failed, so this must fail too.
  if (blank) {
    throw new UnreadableInput(
      paths.map((place) => ({ severity: 'error', place, message: 'holds no YAML or JSON document' })),
    );
  }
  const cluster = new OfflineCluster({ reservesPorts: true, externalNames });
  cluster.replace(manifests);
  const findings = [
    ...warnings,
    ...[...manifests.values()].flatMap((manifest) => review(cluster, manifest)),
    ...notesOf(cluster),
  ];
  const reported = [...manifests.values()].filter(({ kind }) => REPORTED.includes(kind));

  if (output === 'json') {
    console.log(asJson(cluster, reported));
    for (const finding of findings) console.error(describeFinding(finding));
  } else console.log(asText(cluster, reported, findings));
  process.exitCode = findings.some(isError) ? 1 : 0;
}
