import { once } from 'node:events';
import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { get } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { issueCredentials } from '../../operator/trust/issue.ts';
import { freePort } from '../../platform/testing/free-port.ts';
import { gateway, policy, route, service } from '../testing/manifests.ts';
import { answerOf, Sandbox } from '../testing/sandbox.ts';

const windows = (content) => `\ufeff${content.replaceAll('\n', '\r\n')}`;
const powerShell = (content) => Buffer.from(windows(content), 'utf16le');
const FORMS = {
  windows,
  'old Mac': (yaml) => `# Shop\n${yaml}`.replaceAll('\n', '\r'),
  commented: (yaml) => `# Shop\n${yaml.replace(/(?<=[^|])$/gm, '  # a: [note')}`,
  'empty documents': (yaml) => `---\n---\n# Source: chart\n---\n${yaml}---\n...\n`,
  'joined by cat': (yaml) => windows(`# One\n${yaml}`) + windows('---\n# Two\n') + windows(`---\n${yaml}`),
};

describe('files as people save them', () => {
  let box;
  beforeEach(() => (box = new Sandbox()));
  afterEach(() => box.close());

  const run = (...args) =>
    box.plimsoll(['run', 'site', '--admin-port', '0', '--metrics-port', '0', '--workers', '1', ...args]);
  const explain = (...args) => box.plimsoll(['explain', 'http://shop.test:8080/', '-o', 'json', ...args]).ended;
  const logged = (running, words) => running.until(() => running.stderr.includes(words));
  const KEY = 'k'.repeat(32);
  const keyConfig = (file) => `dataplane: { config: { session_persistence: { secret_key_file: ${file} } } }`;

  it('gives check and explain the same objects in every form of a manifest', async () => {
    const clean = gateway() + route() + service() + policy();
    const anchored = clean
      .replace('{ name: orders, labels', '{ name: &name orders, labels')
      .replace('service-name: orders', 'service-name: *name')
      .replace('{ kind: Service, name: orders }', '{ <<: { kind: Service }, name: orders }');
    const forms = { ...Object.fromEntries(Object.entries(FORMS).map(([name, form]) => [name, form(clean)])), anchored };
    // An object may be repeated only if it is the same, and each form marks that it was read.
    for (const [index, [name, content]] of Object.entries(forms).entries())
      box.write({ [`site/${name}.yaml`]: content.replace('name: shop', `name: shop${index}`) });
    box.write({ 'site/clean.yaml': clean });
    const [checked, explained] = await Promise.all([box.plimsoll(['check', 'site']).ended, explain('-f', 'site')]);
    expect([checked.code, checked.stderr, explained.stderr]).to.eql([0, '', '']);
    expect(checked.stdout).to.include(`${5 + Object.keys(forms).length} objects, 0 errors, 0 warnings`);
    expect(JSON.parse(explained.stdout)).to.deep.include({ policy: 'default/lb' });
  });

  it('names UTF-16 as the cause, in a manifest, a config, a key file and a Secret', async () => {
    const { cert, key } = await issueCredentials('shop.test', Date.now());
    box.write({
      'wide.yaml': powerShell(gateway()),
      'wide.key': powerShell(`${KEY}\n`),
      'config.yaml': keyConfig('wide.key'),
      'site/all.yaml': secure(8443) + secret(powerShell(cert), key.reveal()),
    });
    const [manifest, config, keyFile, inSecret] = await Promise.all([
      explain('-f', 'wide.yaml'),
      run('--config', 'wide.yaml').ended,
      run('--config', 'config.yaml').ended,
      box.plimsoll(['check', 'site']).ended,
    ]);
    expect([manifest.code, config.code, keyFile.code, inSecret.code]).to.eql([2, 1, 1, 1]);
    for (const { stderr } of [manifest, config, keyFile]) expect(stderr).to.match(/wide\.\w+.*UTF-16/);
    expect(inSecret.stdout).to.include('Secret default/tls holds UTF-16');
  });

  it('does not pass over UTF-16 without a byte-order mark in a folder', async () => {
    box.write({ 'site/gateway.yaml': gateway(), 'site/route.yaml': Buffer.from(route(), 'utf16le') });
    const { code, stderr } = await box.plimsoll(['check', 'site']).ended;
    expect(code).to.equal(2);
    expect(stderr).to.match(/route\.yaml.*UTF-16/);
  });

  it('serves a certificate, key, chain and client CA that were saved on Windows', async () => {
    const port = await freePort();
    const { ca, cert, key } = await issueCredentials('shop.test', Date.now());
    const backend = service('orders', await box.serve((_, response) => response.end('orders')));
    const chain = windows(`subject=CN = shop.test\n${cert}\n`) + windows(ca);
    const clientCa = `  tls:
    frontend:
      default: { validation: { mode: AllowInsecureFallback, caCertificateRefs: [{ group: '', kind: ConfigMap, name: ca }] } }
---
{ apiVersion: v1, kind: ConfigMap, metadata: { name: ca }, data: { ca.crt: ${JSON.stringify(windows(ca))} } }
`;
    box.write({
      'site/all.yaml': windows(secure(port) + clientCa + route() + backend + secret(chain, windows(key.reveal()))),
    });
    await logged(run(), '"serving"');
    const options = { host: '127.0.0.1', port, servername: 'shop.test', headers: { host: 'shop.test' }, agent: false };
    const [response] = await once(get({ ...options, ca }), 'response');
    expect(await text(response)).to.equal('orders');
  });

  it("opens a clean key's session with a key file and config from Windows, and follows a mounted key's swap", async () => {
    const port = await freePort();
    const backend = service('orders', await box.serve((_, response) => response.end()));
    box.write({
      'site/all.yaml': gateway('public', port) + route() + backend + policy('session_persistence: {}'),
      'mount/..1/key': KEY,
      'mount/..2/key': `${KEY}\n${'n'.repeat(32)}\n`,
      'config.yaml': keyConfig('mount/key'),
      'windows.key': windows(`# Rotated in January, by the platform team\n${KEY}\n\n`),
      'windows.yaml': windows(
        '---\n# Values\nbase: &base { secret_key_file: windows.key }\n' +
          'dataplane: { config: { access_log: no, session_persistence: { <<: *base } } }\n---\n',
      ),
    });
    symlinkSync('..1', box.path('mount/..data'));
    symlinkSync('..data/key', box.path('mount/key'));
    const running = run('--config', 'config.yaml');
    await logged(running, '"serving"');
    const url = `http://127.0.0.1:${port}/`;
    const newCookie = async () => (await fetch(url)).headers.get('set-cookie').split(';')[0];
    const question = [url, '-H', `cookie: ${await newCookie()}`, '-f', 'site', '--config', 'windows.yaml'];
    const { stdout } = await box.plimsoll(['explain', ...question, '-o', 'json']).ended;
    expect(JSON.parse(stdout).backends[0].sessions[0].verdict).to.equal('valid');

    symlinkSync('..2', box.path('mount/..data_tmp'));
    renameSync(box.path('mount/..data_tmp'), box.path('mount/..data'));
    await running.until(async () => (await newCookie()).split('.').length === 2);
  });

  it("follows an editor's saves, and reads none of its swap and backup files", async () => {
    const port = await freePort();
    const backend = async (name) => service(name, await box.serve((_, response) => response.end(name)));
    const litter = [
      '.route.yaml.swp',
      '#route.yaml#',
      'route.yaml.bak',
      'route.yaml___jb_tmp___',
      '._route.yaml',
      '4913',
    ];
    box.write({
      'site/rest.yaml': gateway('public', port) + (await backend('orders')) + (await backend('carts')),
      'site/route.yaml': route(),
      ...Object.fromEntries(litter.map((name) => [`site/${name}`, route('stale')])),
    });
    symlinkSync('user@host.1234', box.path('site/.#route.yaml'));
    const running = run();
    await logged(running, '"serving"');

    renameSync(box.path('site/route.yaml'), box.path('site/route.yaml~'));
    box.write({ 'site/route.yaml': windows(route('carts')) });
    await running.until(async () => (await answerOf(port)) === 'carts');
    rmSync(box.path('site/route.yaml~'));
    box.write({ 'site/route.yaml': '\ufeff' });
    await logged(running, 'route.yaml: is empty, so its previous objects are kept');
    expect(await answerOf(port)).to.equal('carts');
    expect(running.stderr).not.to.include('"error"');
  });
});

function secure(port) {
  return `${gateway('public', port).replace('HTTP', 'HTTPS')}      tls: { certificateRefs: [{ name: tls }] }\n`;
}

function secret(cert, key) {
  const [crt, pem] = [cert, key].map((content) => Buffer.from(content).toString('base64'));
  return `---\n{ apiVersion: v1, kind: Secret, metadata: { name: tls }, data: { tls.crt: ${crt}, tls.key: ${pem} } }\n`;
}
