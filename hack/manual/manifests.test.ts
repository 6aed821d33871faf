// Each YAML block of the manual is a manifest, a policy's `spec` or Helm values, and is held to that. Any other fails.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { parse, parseAllDocuments } from 'yaml';
import { gateway } from '../../cli/testing/manifests.ts';
import { ROOT, Sandbox } from '../../cli/testing/sandbox.ts';
import { loadDataplaneConfig } from '../../proxy/runtime/config.ts';
import { PAGES } from './testing/pages.ts';

const POLICY_HEAD =
  'apiVersion: gateway.networking.k8s.io/v1alpha2\nkind: BackendLBPolicy\nmetadata: { name: shown }\n';
const chartFile = (name) => parse(readFileSync(join(ROOT, 'charts/plimsoll', name), 'utf8'));

/** The Services, Gateways and password files that the objects name, and that the reader is taken to have. */
function standIns(objects) {
  const missing = (kind, refs) =>
    refs.filter((ref) => !objects.some((object) => object.kind === kind && object.metadata.name === ref.name));
  const refsOf = (pick) =>
    objects.flatMap(({ metadata: { namespace = 'default' }, spec = {} }) =>
      (pick(spec) ?? []).map((ref) => ({ namespace, ...ref })),
    );
  const backends = refsOf(
    (spec) =>
      spec.targetRefs ??
      spec.rules?.flatMap((rule) => rule.backendRefs ?? []) ??
      (spec.externalAuth && [spec.externalAuth.backendRef]),
  );
  const passwordFiles = refsOf((spec) => spec.basicAuth && [spec.basicAuth.secretRef]);
  const stringData = { auth: `ana:{SHA}${'A'.repeat(27)}=` };
  const services = Map.groupBy(missing('Service', backends), ({ namespace, name }) => `${namespace}/${name}`);
  return [
    ...[...services.values()].map((refs) => {
      const { name, namespace } = refs[0];
      const ports = [...new Set(refs.map(({ port = 80 }) => port))].map((port) => ({ name: `p${port}`, port }));
      return `---\n${JSON.stringify({ apiVersion: 'v1', kind: 'Service', metadata: { name, namespace }, spec: { ports } })}\n`;
    }),
    ...missing('Secret', passwordFiles).map(
      (metadata) => `---\n${JSON.stringify({ apiVersion: 'v1', kind: 'Secret', metadata, stringData })}\n`,
    ),
    ...missing(
      'Gateway',
      refsOf((spec) => spec.parentRefs),
    ).map(({ name, namespace }) => gateway(`${name}\n  namespace: ${namespace}`)),
  ].join('');
}

/** As Helm lays values over the chart's. */
function overlay(base, values) {
  if (values?.constructor !== Object) return values;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(values).map(([name, one]) => [name, overlay(base?.[name], one)])),
  };
}

/** Also what a shell block feeds to a command, and any other block that looks like a manifest or values. */
function yamlOf({ language, text }) {
  if (/^ya?ml$/.test(language)) return [text];
  const fed = [...text.matchAll(/<<-? ?['"]?(\w+).*\n([^]*?)^\1$/gm)].map((match) => match[2]);
  return (fed.length > 0 ? fed : [text]).filter((one) => /apiVersion"?:|^(spec|dataplane):/m.test(one));
}

describe('the YAML in the manual', () => {
  let box;
  beforeEach(() => (box = new Sandbox()));
  afterEach(() => box.close());

  async function checkManifests(text) {
    const objects = parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
    box.write({ 'shown.yaml': text, 'stand-ins.yaml': `# What the block names\n${standIns(objects)}` });
    // As docs/routes.md tells its reader to.
    box.write({ 'config.yaml': 'dataplane: { config: { external_names: ["*.example.com"] } }' });
    const args = ['check', 'shown.yaml', 'stand-ins.yaml', '--config', 'config.yaml'];
    const { code, stdout, stderr } = await box.plimsoll(args).ended;
    expect(code, stdout + stderr).to.equal(0);
    expect(stdout).to.include('0 errors, 0 warnings');
  }

  function checkValues(text) {
    const values = parse(text);
    const ajv = new Ajv({ strict: false, allErrors: true });
    ajv.validate(chartFile('values.schema.json'), overlay(chartFile('values.yaml'), values));
    expect(ajv.errors, "it has no apiVersion and is no policy's spec, so it must be Helm values").to.equal(null);
    if (!values.dataplane?.config) return;
    box.write({ 'config.yaml': text });
    loadDataplaneConfig(box.path('config.yaml'));
  }

  const shown = PAGES.flatMap(({ blocks }) => blocks).flatMap((block) =>
    yamlOf(block).map((text) => [block.place, text]),
  );
  for (const [place, text] of shown) {
    if (/apiVersion"?:/.test(text)) it(`${place} passes plimsoll check`, () => checkManifests(text));
    else if (text.startsWith('spec:')) it(`${place} is a policy's spec`, () => checkManifests(POLICY_HEAD + text));
    else it(`${place} is Helm values`, () => checkValues(text));
  }

  it('is all found', () => {
    for (const { path, prose } of PAGES) expect(prose, `a fence that is not closed in ${path}`).not.to.match(/```|~~~/);
    expect(shown.map(([place]) => place.split(':')[0])).to.include.members(['README.md', 'docs/proxy.md']);
  });
});
