import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { createServer, request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { parseAllDocuments } from 'yaml';
import { freePorts } from '../../platform/testing/free-port.ts';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { until } from '../../platform/testing/until.ts';
import { ingress, secret, service } from '../migrate/testing/objects.ts';
import { Sandbox } from '../testing/sandbox.ts';

const PASSWORD = { authorization: `Basic ${btoa('ana:open sesame')}` };
const VERIFIED = { 'backend-protocol': 'HTTPS', 'proxy-ssl-verify': 'on', 'proxy-ssl-secret': 'shop/cert' };
const LOCATIONS = `
  location /private/ { return 404; }
  location /private/old { return 308 https://new.test$request_uri; }
  location ~* \\.env$ { deny all; }
  location = /health { access_log off; return 204; }`;

function ingresses() {
  const tls = (host) => ({ tls: [{ hosts: [host], secretName: 'cert' }] });
  return [
    ingress('plain', { '/': 'a', '=/exact': 'b', '/named': 'b:web' }),
    ingress('secure', { '/': 'a' }, {}, tls('secure.test')),
    ingress('wild', { '/': 'b' }, {}, { host: '*.wild.test' }),
    ingress('narrow', { '/only': 'a' }, {}, { host: 'narrow.wild.test' }),
    ingress('regex', { '/api(/|$)(.*)': 'a' }, { 'rewrite-target': '/$2', 'x-forwarded-prefix': '/api' }),
    ingress('beside', { '/docs': 'b' }, { 'upstream-vhost': 'inner.test' }, { host: 'regex.test' }),
    ingress(
      'sticky',
      { '/': 'pair' },
      { affinity: 'cookie', 'session-cookie-name': 's', 'session-cookie-max-age': '3600' },
    ),
    ingress('main', { '/': 'a' }),
    ingress(
      'next',
      { '/': 'b' },
      { canary: 'true', 'canary-by-header': 'x-try', 'canary-by-cookie': 'try' },
      { host: 'main.test' },
    ),
    ingress('office', { '/': 'a' }, { 'whitelist-source-range': '192.0.2.0/24' }),
    ingress('password', { '/': 'a' }, { 'auth-type': 'basic', 'auth-secret': 'users' }),
    ingress(
      'login',
      { '/': 'a' },
      {
        'auth-url': 'https://$host/oauth2/auth',
        'auth-signin': 'https://$host/oauth2/start?rd=$escaped_request_uri',
        'auth-response-headers': 'X-User',
      },
    ),
    ingress('oauth', { '/oauth2': 'auth' }, {}, { host: 'login.test' }),
    ingress('snippet', { '/admin': 'a' }, { 'configuration-snippet': 'internal;' }, { host: 'plain.test' }),
    ingress('limited', { '/': 'a' }, { 'limit-rpm': '1', 'limit-burst-multiplier': '1' }),
    ingress(
      'small',
      { '/': 'a' },
      { 'proxy-body-size': '1k', 'app-root': '/app', 'enable-cors': 'true', 'from-to-www-redirect': 'true' },
    ),
    ingress('moved', {}, { 'permanent-redirect': 'https://new.test$request_uri' }),
    ingress('encrypted', { '/': 'tls' }, { 'backend-protocol': 'HTTPS' }),
    ingress('through', { '/': 'tls' }, { 'ssl-passthrough': 'true' }),
    ingress('retried', { '/': 'flaky' }, { 'proxy-next-upstream': 'error http_503' }),
    ingress('located', { '/': 'a', '/app': 'b' }, { 'server-snippet': LOCATIONS }),
    ingress(
      'patterned',
      { '/(a|b|c|d|e|f|g|h|i|j|k)+': 'a' },
      { 'use-regex': 'true', 'server-snippet': 'location ~ /ab { deny all; }' },
    ),
    ingress('inside', { '/': 'a' }, { 'server-snippet': 'allow 192.0.2.0/24; deny all;' }),
    ingress('own', { '/own': 'b' }, { 'configuration-snippet': 'allow 127.0.0.1; deny all;' }, { host: 'inside.test' }),
    ingress('gone', { '/': 'a' }, { 'configuration-snippet': 'rewrite ^/old/(.*) /new/$1 permanent; return 410;' }),
    ingress('renamed', { '/': 'a' }, { 'configuration-snippet': 'rewrite ^/old$ https://new.test/? redirect;' }),
    ingress('whole', { '/x': 'a' }, { 'server-snippet': 'return 301 https://new.test$request_uri;' }),
    ingress('twin-z', { '/docs': 'a' }, {}, { host: 'twin.test' }),
    ingress(
      'twin-y',
      { '=/docs': 'b' },
      { 'whitelist-source-range': '192.0.2.1', 'use-regex': 'true' },
      { host: 'twin.test' },
    ),
    ingress(
      'exempt',
      { '/': 'a' },
      { 'limit-rpm': '1', 'limit-burst-multiplier': '1', 'limit-whitelist': '127.0.0.1' },
    ),
    ingress('single', { '/': 'held' }, { 'limit-connections': '1' }),
    ingress('mirrored', { '/': 'a' }, { 'mirror-target': 'http://copies.shop.svc$request_uri' }),
    ingress('verified', { '/': 'signed' }, { ...VERIFIED, 'proxy-ssl-name': 'secure.test' }),
    ingress('inherits', { '/more': 'third' }, { 'backend-protocol': 'HTTPS' }, { host: 'misnamed.test' }),
    ingress('aliased', { '/only': 'a' }, { 'server-alias': 'alias.wild.test' }),
    ingress('misnamed', { '/': 'other' }, { ...VERIFIED, 'proxy-ssl-name': 'other.test' }),
  ];
}

describe('traffic through migrated Ingresses', () => {
  let box, ports, migrated, checked, tlsServer;
  let flakyCalls = 0;
  const [copies, held] = [[], []];

  async function send(url, { headers = {}, method = 'GET', body } = {}) {
    const { protocol, hostname, pathname, search } = new URL(url);
    const [request, port] = protocol === 'https:' ? [httpsRequest, ports[1]] : [httpRequest, ports[0]];
    const to = { host: '127.0.0.1', port, servername: hostname, rejectUnauthorized: false, agent: false };
    const sent = request({ ...to, method, path: pathname + search, headers: { host: hostname, ...headers } });
    const [response] = await once(sent.end(body), 'response');
    const content = await text(response);
    const { statusCode: status } = response;
    return { status, headers: response.headers, seen: status === 200 ? JSON.parse(content) : undefined };
  }

  /** The backend and the path that it got, or the status and any location. */
  async function outcome(url, options?) {
    const { status, headers, seen } = await send(url, options);
    return seen ? `${seen.name} ${seen.url}` : `${status} ${headers.location ?? ''}`.trim();
  }

  before(async function () {
    this.timeout(60_000);
    box = new Sandbox();
    const echo =
      (name) =>
      ({ url, headers }, response) =>
        response.end(JSON.stringify({ name, url, headers }));
    const [a, b] = await Promise.all(['a', 'b'].map((name) => box.serve(echo(name))));
    const auth = await box.serve(({ url, headers }, response) =>
      response.writeHead(url === '/oauth2/auth' && headers.cookie === 'in=1' ? 202 : 401, { 'x-user': 'ana' }).end(),
    );
    const flaky = await box.serve((_request, response) => response.writeHead(503).end(String(flakyCalls++)));
    const { cert, key } = await selfSigned('secure.test');
    tlsServer = createServer({ cert, key }, echo('tls')).listen(0, '127.0.0.1');
    await once(tlsServer, 'listening');
    const mirror = await box.serve(async (request, response) => {
      copies.push(`${request.url} ${await text(request)}`);
      response.end();
    });
    const holding = await box.serve((_request, response) => held.push(response));
    const tls = [tlsServer.address().port];
    const services = {
      a: [a],
      b: [b],
      pair: [a, b],
      auth: [auth],
      flaky: [flaky],
      copies: [mirror],
      held: [holding],
      tls,
      signed: tls,
      other: tls,
      third: tls,
    };
    const items = [
      ...ingresses(),
      ...Object.entries(services).flatMap(([name, pods]) => service(name, pods)),
      secret('cert', { 'tls.crt': cert, 'tls.key': key, 'ca.crt': cert }),
      secret('users', { auth: `ana:{SHA}${createHash('sha1').update('open sesame').digest('base64')}` }),
    ];
    box.write({ 'in.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, undefined, 1) });
    migrated = await box.plimsoll(['migrate', 'in.json']).ended;
    ports = await freePorts(2);
    const objects = parseAllDocuments(migrated.stdout).map((document) => document.toJS());
    for (const listener of objects.find(({ kind }) => kind === 'Gateway').spec.listeners)
      listener.port = ports[listener.port === 80 ? 0 : 1];
    box.write({ 'out.yaml': migrated.stdout, 'run.json': JSON.stringify({ kind: 'List', items: objects }) });
    const flags = ['--admin-port', '0', '--metrics-port', '0', '--workers', '1'];
    const running = box.plimsoll(['run', 'in.json', 'run.json', ...flags]);
    checked = await box.plimsoll(['check', 'in.json', 'out.yaml']).ended;
    await running.until(() => running.stderr.includes('"serving"'));
  });
  after(async () => {
    await box.close();
    tlsServer.close().closeAllConnections();
  });

  it('prints what check accepts, and says what needs a person', () => {
    expect(checked.code, checked.stdout).to.equal(0);
    expect(migrated.code).to.equal(1);
    expect(migrated.stderr.match(/^.*not carried.*: Ingress .*/gm)).to.have.length(1);
    expect(migrated.stderr).to.match(
      /^in\.json:\d+: not carried, closed: Ingress shop\/snippet: \S+snippet: .* internal /m,
    );
    expect(migrated.stdout + migrated.stderr).to.not.match(/BEGIN|LS0tLS1|SHA\}/);
  });

  for (const [url, expected, headers] of [
    ['http://plain.test/exact', 'b /exact'],
    ['http://plain.test/exact/x', 'a /exact/x'],
    ['http://plain.test/named/x', 'b /named/x'],
    ['http://plain.test/namedx', 'a /namedx'],
    ['http://plain.test/admin/x', '403'],
    ['http://secure.test/x?y', '308 https://secure.test/x?y'],
    ['http://secure.test/x', '308 https://secure.test/x', { 'x-forwarded-proto': 'https' }],
    ['https://secure.test/x', 'a /x'],
    ['http://any.wild.test/x', 'b /x'],
    ['http://narrow.wild.test/x', '404'],
    ['http://regex.test/API/Orders?x=1', 'a /Orders?x=1'],
    ['http://regex.test/api', 'a /'],
    ['http://regex.test/apix', '404'],
    ['http://regex.test/DOCSx', 'b /DOCSx'],
    ['http://main.test/', 'a /'],
    ['http://main.test/', 'b /', { 'x-try': 'always' }],
    ['http://main.test/', 'b /', { cookie: 'x=1; try=always' }],
    ['http://main.test/', 'a /', { cookie: 'retry=always' }],
    ['http://main.test/', 'a /', { 'x-try': 'never', cookie: 'try=always' }],
    ['http://office.test/', '403'],
    ['http://password.test/', '401'],
    ['http://password.test/', 'a /', PASSWORD],
    ['http://login.test/x?y', '302 https://login.test/oauth2/start?rd=%2Fx%3Fy'],
    ['http://small.test/', '302 http://small.test/app'],
    ['http://moved.test/x?y', '301 https://new.test/x?y'],
    ['http://encrypted.test/', 'tls /'],
    ['https://through.test/', 'tls /'],
    ['http://through.test/', '308 https://through.test/'],
    ['http://located.test/private', 'a /private'],
    ['http://located.test/private/x', '404'],
    ['http://located.test/private%2Fx', '400'],
    ['http://located.test/private/older?x', '308 https://new.test/private/older?x'],
    ['http://located.test/private/old/.env', '403'],
    ['http://located.test/app/.ENV', '403'],
    ['http://located.test/app/xenv', 'b /app/xenv'],
    ['http://located.test/health', '204'],
    ['http://patterned.test/cd', 'a /cd'],
    ['http://patterned.test/abc', '403'],
    ['http://inside.test/', '403'],
    ['http://inside.test/own', 'b /own'],
    ['http://gone.test/old/x?y', '301 /new/x?y'],
    ['http://gone.test/x', '410'],
    ['http://renamed.test/old?y', '302 https://new.test/'],
    ['http://renamed.test/older', 'a /older'],
    ['http://whole.test/y', '301 https://new.test/y'],
    ['http://twin.test/docs/x', 'a /docs/x'],
    ['http://twin.test/docs', '403'],
    ['http://verified.test/', 'tls /'],
    ['http://misnamed.test/', '502'],
    ['http://misnamed.test/more', '502'],
    ['http://alias.wild.test/only', 'a /only'],
    ['http://alias.wild.test/x', '404'],
  ]) {
    it(`answers ${url} ${JSON.stringify(headers ?? {})} with ${expected}`, async () => {
      expect(await outcome(url, { headers })).to.equal(expected);
    });
  }

  it('sets headers', async () => {
    expect((await send('http://regex.test/api')).seen.headers['x-forwarded-prefix']).to.equal('/api');
    expect((await send('http://regex.test/docs')).seen.headers.host).to.equal('inner.test');
    expect((await send('https://secure.test/')).headers['strict-transport-security']).to.include('max-age=31536000');
    const { seen } = await send('http://login.test/', { headers: { cookie: 'in=1', 'x-user': 'root' } });
    expect(seen.headers['x-user']).to.equal('ana');
    expect(await outcome('http://www.small.test/x')).to.equal(`308 http://small.test:${ports[0]}/x`);
  });

  it('lets no origin send credentials that nginx did not', async () => {
    const { headers } = await send('http://small.test/x', { headers: { origin: 'https://other.test' } });
    expect(headers).to.have.property('access-control-allow-origin');
    expect(headers).to.not.have.property('access-control-allow-credentials');
  });

  it('keeps a session on its pod', async () => {
    const first = await send('http://sticky.test/');
    const [cookie] = first.headers['set-cookie'];
    expect(cookie).to.match(/^s=.*Max-Age=3[56]\d\d/);
    for (let i = 0; i < 4; i++)
      expect(await outcome('http://sticky.test/', { headers: { cookie: cookie.split(';')[0] } })).to.equal(
        `${first.seen.name} /`,
      );
  });

  it('limits rates and bodies', async () => {
    for (const expected of ['a /', 'a /', '429']) expect(await outcome('http://limited.test/')).to.equal(expected);
    expect(await outcome('http://small.test/x', { method: 'POST', body: 'x'.repeat(1024) })).to.equal('a /x');
    expect(await outcome('http://small.test/x', { method: 'POST', body: 'x'.repeat(1025) })).to.equal('413');
  });

  it('limits requests in flight, and not the rate of an exempt address', async () => {
    const first = outcome('http://single.test/');
    await until(() => held.length === 1);
    expect(await outcome('http://single.test/')).to.equal('429');
    held[0].writeHead(204).end();
    expect(await first).to.equal('204');
    for (let i = 0; i < 3; i++) expect(await outcome('http://exempt.test/')).to.equal('a /');
  });

  it('sends a mirror its copy', async () => {
    expect(await outcome('http://mirrored.test/x?y', { method: 'POST', body: 'text' })).to.equal('a /x?y');
    await until(() => copies.length > 0);
    expect(copies).to.eql(['/x?y text']);
  });

  it('retries a GET for its status, and not a POST', async () => {
    await send('http://retried.test/');
    expect(flakyCalls).to.equal(3);
    await send('http://retried.test/', { method: 'POST' });
    expect(flakyCalls).to.equal(4);
  });
});
