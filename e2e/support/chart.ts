import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { attempt } from './command.ts';
import { CHART, RELEASE, RELEASE_NAMESPACE } from './release.ts';

/** `helm template`, which needs no cluster. If it refuses the values, the reason is in the outcome's `stderr`. */
export function template(values: object, ...flags: string[]) {
  const args = ['template', RELEASE, CHART, '-n', RELEASE_NAMESPACE, '--values=-', ...flags];
  return attempt('helm', args, JSON.stringify(values));
}

export async function renderChart(values: object, ...flags: string[]) {
  const { ok, stdout, stderr } = await template(values, ...flags);
  expect(ok, stderr).to.equal(true);
  const objects: any[] = parseAllDocuments(stdout).flatMap((document) => document.toJS() ?? []);
  return { text: stdout, objects, ofKind: (kind: string) => objects.filter((object) => object.kind === kind) };
}
