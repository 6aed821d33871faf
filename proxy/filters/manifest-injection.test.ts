import { createServer } from 'node:net';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { checkStructure } from '../../cli/manifests/structure.ts';
import * as files from '../../cli/testing/manifests.ts';
import { Sandbox } from '../../cli/testing/sandbox.ts';
import { gateway, policy, route, service, to } from '../../operator/translate/testing/objects.ts';
import { worldOf } from '../../operator/translate/testing/world.ts';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { closeAll, dial, listen, watch } from '../http1/testing/sockets.ts';
import { get, OK, useWires } from '../http1/testing/wires.ts';
import { route as liveRoute } from '../testing/snapshots.ts';

/** The last two become CR and LF if they are written as one byte each. */
const BREAKS = ['\r\n', '\n', '\r', '\0', ' ', '\u010d\u010a', '\u560d\u560a'];

const filter = (type, field, spec) => ({ filters: [{ type, [field]: spec }] });
const onRequest = (spec) => filter('RequestHeaderModifier', 'requestHeaderModifier', spec);
const onResponse = (spec) => filter('ResponseHeaderModifier', 'responseHeaderModifier', spec);
const redirect = (spec) => filter('RequestRedirect', 'requestRedirect', spec);
const rewrite = (spec) => filter('URLRewrite', 'urlRewrite', spec);
const cors = (spec) => filter('CORS', 'cors', { allowOrigins: ['*'], ...spec });
const fullPath = (text) => ({ path: { type: 'ReplaceFullPath', replaceFullPath: `/${text}` } });
const prefix = (text) => ({ path: { type: 'ReplacePrefixMatch', replacePrefixMatch: `/${text}` } });

const RULE_FIELDS = {
  'the name of a request header': (name) => onRequest({ set: [{ name, value: 'a' }] }),
  'the value of a request header': (value) => onRequest({ add: [{ name: 'a', value }] }),
  'the Host header': (value) => onRequest({ set: [{ name: 'Host', value }] }),
  'the name of a response header': (name) => onResponse({ add: [{ name, value: 'a' }] }),
  'the value of a response header': (value) => onResponse({ set: [{ name: 'a', value }] }),
  "a backendRef's header": (value) => to('orders', onRequest({ set: [{ name: 'a', value }] })),
  "a redirect's hostname": (hostname) => redirect({ hostname }),
  "a redirect's path": (text) => redirect(fullPath(text)),
  "a redirect's prefix": (text) => redirect(prefix(text)),
  "a rewrite's hostname": (hostname) => rewrite({ hostname }),
  "a rewrite's path": (text) => rewrite(fullPath(text)),
  "a rewrite's prefix": (text) => rewrite(prefix(text)),
  "CORS's allowMethods": (text) => cors({ allowMethods: [text] }),
  "CORS's allowHeaders": (text) => cors({ allowHeaders: [text] }),
  "CORS's exposeHeaders": (text) => cors({ exposeHeaders: [text] }),
};
const POLICY_FIELDS = {
  "a cookie's name": (sessionName) => ({ session_persistence: { sessionName } }),
  "a session header's name": (sessionName) => ({ sessionPersistence: { type: 'Header', sessionName } }),
  "a cookie's path": (text) => ({ session_persistence: { cookie: { path: `/${text}` } } }),
  "a cookie's domain": (domain) => ({ session_persistence: { cookie: { domain } } }),
  "a cookieConfig's path": (text) => ({ sessionPersistence: { cookieConfig: { path: `/${text}` } } }),
  "a cookieConfig's domain": (domain) => ({ sessionPersistence: { cookieConfig: { domain } } }),
  "a health check's path": (text) => ({ healthCheck: { path: `/${text}`, interval: '200ms', timeout: '200ms' } }),
  "a health check's host": (host) => ({ healthCheck: { host, interval: '200ms', timeout: '200ms' } }),
};

const PREFLIGHT = get('/', 'Origin: http://b\r\nAccess-Control-Request-Method: PUT\r\nConnection: close\r\n').replace(
  'GET',
  'OPTIONS',
);
const SOUND_LINE =
  /^(?:(?:GET|OPTIONS) \/[!-~]* HTTP\/1\.1|HTTP\/1\.1 \d{3} [\w ]+|host: [\w.:]+|(?!evil|host)[a-z-]+: [ -~\x80-\xff]*)$/;

function oddLines(messages) {
  return messages.flatMap((text) => text.split('\r\n\r\n')[0].split('\r\n')).filter((line) => !SOUND_LINE.test(line));
}

describe("a manifest's text in a cluster", () => {
  const wires = useWires();

  /** Translates as the operator does, and returns the messages on both sides of the proxy after one request. */
  async function messagesUnder(rule, features) {
    const objects = [route('r', { rules: [{ ...to('orders'), ...rule }] })];
    if (features) objects.push(policy('p', ['orders'], features));
    // The API server holds a policy to our schema. Gateway API's is left out, as if it let anything through.
    if (features && checkStructure('BackendLBPolicy', objects[1]).length > 0) return [];
    const { routes, backendClusters } = worldOf(gateway(), service('orders'), ...objects).config();
    const clusters = [...backendClusters.values()].map((cluster) => ({ ...cluster, endpoints: [wires.endpoint] }));
    await wires.gateway.load([liveRoute(routes.get('HTTPRoute/shop/r').rules), ...clusters]);
    const client = wires.send(PREFLIGHT);
    const messages = [];
    await until(() => {
      for (const backend of wires.backends.filter(({ text }) => text.endsWith('\r\n\r\n'))) {
        messages.push(backend.text);
        backend.text = '';
        backend.send(OK);
      }
      const awaitsCheck = clusters[0]?.healthCheck && !messages.some((text) => text.startsWith('GET'));
      return client.ending && !awaitsCheck;
    });
    return [...messages, client.text];
  }

  const places = [
    ...Object.entries(RULE_FIELDS).map(([name, make]) => [name, (text) => messagesUnder(make(text), undefined)]),
    ...Object.entries(POLICY_FIELDS).map(([name, make]) => [name, (text) => messagesUnder({}, make(text))]),
  ];
  for (const [name, messagesWith] of places) {
    it(`adds no line by ${name}`, async () => {
      expect((await messagesWith('marker')).join(''), 'harmless text gets there').to.include('marker');
      for (const text of BREAKS)
        expect(oddLines(await messagesWith(`a${text}evil: 1`)), JSON.stringify(text)).to.eql([]);
    });
  }
});

describe("a manifest's text in files", () => {
  let box;
  beforeEach(() => (box = new Sandbox()));
  afterEach(() => (closeAll(), box.close()));

  const EVIL = 'a\r\nevil: 1';
  const document = (apiVersion, kind, name, spec) =>
    `---\n${JSON.stringify({ apiVersion: `gateway.networking.k8s.io/${apiVersion}`, kind, metadata: { name }, spec })}\n`;
  const backendRefs = [{ name: 'orders', port: 80 }];
  const routeWith = (name, rule) =>
    document('v1', 'HTTPRoute', name, {
      parentRefs: [{ name: 'public' }],
      hostnames: [name],
      rules: [{ backendRefs, ...rule }],
    });
  const policyWith = (name, features) =>
    document('v1alpha2', 'BackendLBPolicy', name, { targetRefs: [{ kind: 'Service', name: 'orders' }], ...features });

  it('is refused with its field named, wherever only a schema stands in its way', async () => {
    const { "a cookie's name": _cookie, "a session header's name": _header, ...bySchema } = POLICY_FIELDS;
    const policies = Object.values(bySchema).map((make, index) => policyWith(`p${index}`, make(EVIL)));
    box.write({ 'site.yaml': files.gateway() + files.service() + policies.join('') });
    const { code, stdout, stderr } = await box.plimsoll(['check', '.']).ended;
    expect(code).to.equal(2);
    expect((stdout + stderr).match(/\w+\.(?:path|domain|host)(?=:? must match)/g)).to.eql([
      'cookie.path',
      'cookie.domain',
      'cookieConfig.path',
      'cookieConfig.domain',
      'healthCheck.path',
      'healthCheck.host',
    ]);
  });

  it('adds no line wherever the schema lets it through', async () => {
    const received = [];
    const server = createServer((socket) => {
      const backend = watch(socket);
      received.push(backend);
      socket.on(
        'data',
        () => backend.text.endsWith('\r\n\r\n') && socket.end(OK.replace('\r\n', '\r\nConnection: close\r\n')),
      );
    });
    const port = await freePort();
    const routes = [
      routeWith('value', RULE_FIELDS['the value of a request header'](EVIL)),
      routeWith('answer', RULE_FIELDS['the value of a response header'](EVIL)),
      routeWith('rewrite', RULE_FIELDS["a rewrite's path"](EVIL)),
      routeWith('redirect', { ...RULE_FIELDS["a redirect's path"](EVIL), backendRefs: undefined }),
    ];
    const site = files.gateway('public', port) + files.service('orders', await listen(server));
    box.write({ 'site.yaml': site + routes.join('') + policyWith('p', POLICY_FIELDS["a cookie's name"](EVIL)) });
    const plimsoll = box.plimsoll(['run', '.', '--admin-port', '0', '--metrics-port', '0', '--workers', '1']);
    await plimsoll.until(() => plimsoll.stderr.includes('"serving"'));

    const answers = [];
    for (const host of ['value', 'answer', 'rewrite', 'redirect']) {
      const client = dial(port);
      client.send(`GET / HTTP/1.1\r\nHost: ${host}\r\nConnection: close\r\n\r\n`);
      answers.push(await client.ended());
    }
    expect(answers.map((text) => text.slice(9, 12))).to.eql(['500', '500', '200', '302']);
    expect(received.map(({ text }) => text.split('\r\n')[0])).to.eql(['GET /a%0D%0Aevil:%201 HTTP/1.1']);
    expect(answers[2]).not.to.include('set-cookie');
    expect(oddLines(answers)).to.eql([]);
  });
});
