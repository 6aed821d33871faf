import { readFileSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { gateway, policy, route, service } from '../testing/manifests.ts';
import { ROOT, Sandbox } from '../testing/sandbox.ts';

describe('plimsoll check', () => {
  let box;
  beforeEach(() => (box = new Sandbox()));
  afterEach(() => box.close());

  const check = (...args) => box.plimsoll(['check', ...args]).ended;
  const valid = gateway() + route() + service() + policy();

  it('accepts the examples without a warning, and prints each status', async () => {
    const { code, stdout, stderr } = await check(join(ROOT, 'examples'));
    expect([code, stderr]).to.eql([0, '']);
    expect(stdout).to.include('listener http: Accepted, ResolvedRefs, Programmed; attached routes: 3');
    expect(stdout)
      .to.include('Service nantian-demo/orders-service: Accepted')
      .and.include('0 errors, 0 warnings, 0 notes');
  });

  it("names the line and the fix of a RouteFilter's problems, and notes one that no route names", async () => {
    const filter =
      'apiVersion: plimsoll.dev/v1alpha1\nkind: RouteFilter\nmetadata: { name: f }\nspec:\n  maxRequestBodySize: 10MB\n';
    box.write({ 'filter.yaml': filter, 'group.yaml': filter.replace('plimsoll.dev', 'gateway.networking.k8s.io') });
    const [invalid, misplaced] = await Promise.all([check('filter.yaml'), check('group.yaml')]);
    expect(invalid.code).to.equal(1);
    expect(invalid.stdout)
      .to.match(/filter.yaml:5: error: spec.maxRequestBodySize: .* such as 512Ki/)
      .and.include('note: spec: no route in these files names it');
    expect(misplaced.stderr).to.match(/group.yaml:1: error: .*use plimsoll.dev\/v1alpha1/);
  });

  it('prints a List with statuses and no Secret, from standard input, that reads back', async () => {
    const secret = '---\n{ apiVersion: v1, kind: Secret, metadata: { name: s }, stringData: { a: b } }';
    const { code, stdout } = await box.plimsoll(['check', '-', '-o', 'json'], valid + secret).ended;
    const { kind, items } = JSON.parse(stdout);
    expect([code, kind, items.map((item) => item.kind)]).to.eql([
      0,
      'List',
      ['Gateway', 'HTTPRoute', 'BackendLBPolicy'],
    ]);
    expect(items[2].status.conditions[0]).to.include({ type: 'Accepted', status: 'True', observedGeneration: 1 });
    expect(items[1].status.parents[0].conditions[0].lastTransitionTime).to.match(/^\d{4}-.*Z$/);
    box.write({ 'list.json': stdout, 'service.yaml': service() });
    expect((await check('.')).code).to.equal(0);
  });

  it('gives a note with its line for each setting that has no effect, and passes', async () => {
    const modifier = '{ set: [{ name: Connection, value: keep-alive }] }';
    box.write({
      'gateway.yaml': gateway(),
      'route.yaml': `${route()}      filters: [{ type: ResponseHeaderModifier, responseHeaderModifier: ${modifier} }]\n`,
      'service.yaml': service()
        .replace('spec: {', 'spec: { sessionAffinity: ClientIP,')
        .replace('{ name: orders }', '{ name: orders, annotations: { konghq.com/plugins: auth } }')
        .replace('port: 3000', 'port: 3000, appProtocol: grpc'),
    });
    const { code, stdout } = await check('.');
    expect(code).to.equal(0);
    expect(stdout)
      .to.match(/route.yaml:10: note: .*sessionAffinity: ClientIP.*BackendLBPolicy/)
      .and.match(/route.yaml:12: note: .*the header Connection/)
      .and.match(/service.yaml:4: note: .*konghq.com\/plugins/)
      .and.match(/service.yaml:11: warning: .*appProtocol: has no effect/);
  });

  it('refuses a listener or rule with a protection of the experimental channel, and names an expired certificate', async () => {
    const { cert, key } = await selfSigned('a.test', { notBefore: new Date(0), notAfter: new Date(1e12) });
    const stringData = { 'tls.crt': cert, 'tls.key': key };
    const tls = '{ certificateRefs: [{ name: old }], frontendValidation: { caCertificateRefs: [] } }';
    box.write({
      'gateway.yaml': `${gateway()}    - { name: https, protocol: HTTPS, port: 443, tls: ${tls} }\n${service()}`,
      'route.yaml': `${route()}      filters: [{ type: ExternalAuth, externalAuth: { protocol: HTTP, backendRef: { name: a } } }]`,
      'old.json': JSON.stringify({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'old' }, stringData }),
    });
    const { code, stdout, stderr } = await check('.');
    expect([code, stderr]).to.eql([1, '']);
    expect(stdout)
      .to.match(/gateway.yaml:12: error: .*frontendValidation is not enforced.*spec.tls.frontend/)
      .and.match(/gateway.yaml:12: error: .*Secret default\/old has a certificate that expired at 2001/)
      .and.match(/route.yaml:12: error: .*externalAuth.backendRef: Service default\/a does not exist/);
  });

  it("refuses a listener on the proxy's own port, as a cluster would", async () => {
    box.write({ 'gateway.yaml': `${gateway()}    - { name: admin, port: 19080, protocol: HTTP }\n` });
    const { code, stdout } = await check('.');
    expect(code).to.equal(1);
    expect(stdout).to.include('[PortUnavailable]');
  });

  it('does not skip a kind that is typed in full-width letters', async () => {
    box.write({ 'policy.yaml': policy().replace('BackendLBPolicy', 'ＢａｃｋｅｎｄＬＢＰｏｌｉｃｙ') });
    const { code, stderr } = await check('.');
    expect(code).to.equal(2);
    expect(stderr).to.include('did you mean BackendLBPolicy?');
  });

  it('exits with 1, and puts each problem at its file and line', async () => {
    box.write({
      'gateway.yaml': `${gateway()}    - name: odd\n      port: 1\n      protocol: SMTP\n${gateway('stray').replace('plimsoll', 'plimsol')}`,
      'route.yaml': route('order', ['public', 'missing']),
      'service.yaml': service(),
      'a.yaml': policy(undefined, 'a'),
      'b.yaml': policy(undefined, 'b'),
      'c.yaml': policy('loadBalancing:\n    type: ConsistentHash\n    consistentHash: { keyType: Header }', 'c'),
    });
    const { code, stdout } = await check('.');
    expect(code).to.equal(1);
    expect(stdout.match(/^\S+ error: \S+/gm)).to.eql([
      'b.yaml:8: error: spec.targetRefs[0]:',
      'c.yaml:11: error: spec.loadBalancing.consistentHash.headerName:',
      'gateway.yaml:14: error: spec.listeners[1].protocol:',
      'gateway.yaml:21: error: spec.gatewayClassName:',
      'route.yaml:10: error: spec.rules[0].backendRefs[0]:',
      'route.yaml:7: error: spec.parentRefs[1]:',
    ]);
  });

  it("exits with 0 for warnings, and for another controller's Gateway", async () => {
    const otherClass =
      '---\n{ apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: { name: plimsoll }, spec: { controllerName: example.com/other } }';
    box.write({
      'f.yaml':
        policy('') + service().replace('{ port: 80 }', '{ name: web, port: 80 }') + gateway() + route() + otherClass,
    });
    const { code, stdout } = await check('f.yaml');
    expect(code).to.equal(0);
    expect(stdout)
      .to.include('f.yaml:6: warning: spec: sets no feature')
      .and.include('name one "web"')
      .and.include('no status');
  });

  it('exits with 2, naming every file that it cannot read and why', async () => {
    box.write({
      'typo.yaml': policy('loadBalancer: {}'),
      'wide.yaml': Buffer.from(`\ufeff${valid}`, 'utf16le'),
      'huge.yaml': '',
      'x.yaml': gateway('g', 1),
      'y.yaml': gateway('g', 2),
    });
    truncateSync(box.path('huge.yaml'), 2 ** 30);
    const { code, stdout, stderr } = await check('.', 'missing.yaml', '-o', 'json');
    expect([code, stdout]).to.eql([2, '']);
    expect(stderr.trimEnd().split('\n')).to.eql([
      'missing.yaml: error: cannot be read: no such file or directory',
      'huge.yaml: error: cannot be read: it is larger than 64 MiB; split it into several files',
      'typo.yaml:9: error: spec.loadBalancer: unknown field; did you mean loadBalancing?',
      "wide.yaml: error: cannot be read: it is not UTF-8 text; save it as UTF-8 (Windows PowerShell's > writes UTF-16)",
      'y.yaml:2: error: Gateway default/g is already defined differently at x.yaml:2; remove or rename one',
    ]);
  });

  it('waits for standard input that a parent has made non-blocking', async () => {
    const unblock = '--import=data:text/javascript,process.stdin';
    // The writer pauses once the reader has begun, since a pipe cannot hold the padding.
    box.write({ 'padding.yaml': '# padding\n'.repeat(20_000), 'all.yaml': valid });
    const script = '(cat padding.yaml; sleep 0.3; cat all.yaml) | "$@" check -';
    const ended = await box.start('sh', ['-c', script, 'sh', process.execPath, unblock, join(ROOT, 'cli/main.ts')])
      .ended;
    expect(ended).to.include({ code: 0, stderr: '' });
  });

  it('prints notes for standard input, and still exits with 0', async () => {
    const { code, stdout } = await box.plimsoll(['check', '-'], service() + policy()).ended;
    expect(code).to.equal(0);
    expect(stdout)
      .to.match(/:20: note: spec.targetRefs\[0\]: no route/)
      .and.include('0 warnings, 1 note');
  });

  it('does not pass empty input, nor a named empty file beside good ones, and warns of one in a folder', async () => {
    box.write({ 'all.yaml': valid, 'failed.yaml': '\ufeff\r\n', 'off/notes.yaml': '# Turned off\n' });
    const [named, found, comments] = await Promise.all([
      check('all.yaml', 'failed.yaml', '-'),
      check('.'),
      check('off'),
    ]);
    const empty = 'is empty; fill it in or leave it out';
    expect(named).to.include({ code: 2, stderr: `failed.yaml: error: ${empty}\n-: error: ${empty}\n` });
    expect([found.code, found.stdout.match(/.*warning:.*/g)]).to.eql([0, [`failed.yaml: warning: ${empty}`]]);
    expect(comments).to.include({ code: 2, stderr: 'off: error: holds no YAML or JSON document\n' });
  });

  it('reads nested folders, a mounted ConfigMap, a BOM and repeats, each object once', async () => {
    box.write({
      'mount/..2026_01/gateway.yaml': `\ufeff${gateway()}`,
      'mount/..2025_12/gateway.yaml': gateway('public', 1),
      'a/b/rest.YML': route() + service() + service(),
      'a/README.md': '# {',
    });
    symlinkSync('..2026_01', box.path('mount/..data'));
    symlinkSync('..data/gateway.yaml', box.path('mount/gateway.yaml'));
    symlinkSync('..', box.path('a/loop'));
    const { code, stdout } = await check('.', 'mount');
    expect(code).to.equal(0);
    expect(stdout).to.include('4 objects');
  });

  it('gives its version and help, and refuses a wrong command line with 2', async () => {
    const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    expect(await box.plimsoll(['--version']).ended).to.include({ code: 0, stdout: `${version}\n` });
    expect((await box.plimsoll(['--help']).ended).stdout).to.match(/run.*check.*operator.*proxy/s);
    expect(await check()).to.include({ code: 2, stderr: "plimsoll: missing required argument 'path'\n" });
  });
});
