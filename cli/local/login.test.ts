import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { pathWith } from '../../hack/tool.ts';
import { freePort } from '../../platform/testing/free-port.ts';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { createSigner, keySetOf } from '../../proxy/filters/testing/identity-provider.ts';
import { Jar } from '../../proxy/testing/jar.ts';
import { gateway, service } from '../testing/manifests.ts';
import { answerOf, ROOT, Sandbox } from '../testing/sandbox.ts';

const MANUAL = readFileSync(`${ROOT}/docs/route-filters.md`, 'utf8');
const RECIPE = MANUAL.split('### Log in with oauth2-proxy')[1];
const FLAGS = /```sh\n(.*?)```/s.exec(RECIPE)[1].match(/--\S+/g);
const MANIFESTS = /```yaml\n(.*?)```/s.exec(RECIPE)[1];
/** The same routes on another host, with the filter that calls a fixed path. */
const FIXED_PATH =
  `---\n${/### Call a fixed path.*?```yaml\n(.*?)```/s.exec(MANUAL)[1]}---` +
  MANIFESTS.split('---')[1]
    .replace('{ name: tool }', '{ name: wiki }')
    .replace('tool.', 'wiki.')
    .replace('login', 'sign-in');

const api = (uri) => `---
apiVersion: plimsoll.dev/v1alpha1
kind: RouteFilter
metadata: { name: api }
spec: { jwt: { jwks: { uri: '${uri}' }, claimsToHeaders: [{ claim: sub, header: X-Auth-Request-User }] } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: api }
spec:
  parentRefs: [{ name: public-gateway }]
  hostnames: [api.example.com]
  rules:
    - filters: [{ type: ExtensionRef, extensionRef: { group: plimsoll.dev, kind: RouteFilter, name: api } }]
      backendRefs: [{ name: tool, port: 80 }]
`;

/** An OpenID provider that logs everyone in as Ana. */
async function startProvider(sandbox, signer) {
  const provider = { grants: [], url: '' };
  const port = await sandbox.serve(async (request, response) => {
    const { url: iss } = provider;
    const { pathname, searchParams: query } = new URL(request.url, iss);
    response.setHeader('content-type', 'application/json');
    if (pathname === '/keys') return response.end(keySetOf(signer));
    if (pathname === '/authorize') {
      const back = `${query.get('redirect_uri')}?${new URLSearchParams({ code: 'code', state: query.get('state') })}`;
      return response.writeHead(302, { location: back }).end();
    }
    if (pathname !== '/token') {
      const endpoints = { authorization_endpoint: `${iss}/authorize`, token_endpoint: `${iss}/token` };
      return response.end(JSON.stringify({ issuer: iss, jwks_uri: `${iss}/keys`, ...endpoints }));
    }
    provider.grants.push(new URLSearchParams(await text(request)).get('grant_type'));
    // So long a session takes several cookies.
    const claims = { iss, aud: 'tool', sub: 'ana', email: 'ana@example.com', more: randomBytes(3000).toString('hex') };
    const tokens = { id_token: await signer.sign(claims), access_token: 'access', refresh_token: 'refresh' };
    return response.end(JSON.stringify({ ...tokens, token_type: 'Bearer', expires_in: 600 }));
  });
  return Object.assign(provider, { url: `http://127.0.0.1:${port}` });
}

describe('logging in under plimsoll run', () => {
  let sandbox, signer, provider, keyServer, oauth2Proxy, port;
  const reached = [];

  async function visit(url, jar = new Jar(), headers = {}) {
    const { host, pathname, search } = new URL(url);
    const options = { host: '127.0.0.1', port, path: pathname + search, agent: false };
    const [response] = await once(get({ ...options, headers: { host, ...jar.headers, ...headers } }), 'response');
    const cookies = response.headers['set-cookie'] ?? [];
    jar.store(cookies);
    return { status: response.statusCode, location: response.headers.location, cookies, body: await text(response) };
  }

  async function logIn(url, jar) {
    const toProvider = await visit(url, jar);
    expect([toProvider.status, toProvider.location.split('?')[0]]).to.eql([302, `${provider.url}/authorize`]);
    const callback = (await fetch(toProvider.location, { redirect: 'manual' })).headers.get('location');
    expect(callback).to.include(`//${new URL(url).host}/oauth2/callback?`);
    return visit(callback, jar);
  }

  before(async function () {
    this.timeout(600_000);
    const PATH = pathWith('oauth2-proxy');
    sandbox = new Sandbox();
    signer = await createSigner('key', 'RS256');
    provider = await startProvider(sandbox, signer);
    const pair = await selfSigned('localhost');
    keyServer = createServer(pair, (_request, response) => response.end(keySetOf(signer)));
    await once(keyServer.listen(0, '127.0.0.1'), 'listening');
    const tool = await sandbox.serve(({ url, headers }, response) => {
      reached.push(url);
      response.end(`${url} ${headers['x-auth-request-user']} ${headers['x-auth-request-email']}`);
    });
    const authPort = await freePort();
    port = await freePort();
    const own = [
      `--http-address=127.0.0.1:${authPort}`,
      '--provider=oidc',
      `--oidc-issuer-url=${provider.url}`,
      '--client-id=tool',
      '--client-secret=secret',
      `--cookie-secret=${randomBytes(16).toString('hex')}`,
      '--email-domain=example.com',
      '--cookie-refresh=1s',
    ];
    oauth2Proxy = sandbox.start('oauth2-proxy', [...FLAGS, ...own], '', { PATH });
    const objects = gateway('public-gateway', port) + service('tool', tool) + service('oauth2-proxy', authPort);
    sandbox.write({
      'ca.pem': pair.cert,
      'all.yaml': MANIFESTS + FIXED_PATH + objects + api(`https://localhost:${keyServer.address().port}/`),
    });
    const flags = ['--admin-port', '0', '--metrics-port', '0', '--workers', '1'];
    const proxy = sandbox.plimsoll(['run', 'all.yaml', ...flags], '', { NODE_EXTRA_CA_CERTS: sandbox.path('ca.pem') });
    await oauth2Proxy.until(async () => (await answerOf(authPort, '/oauth2/ping')) === 'OK');
    await proxy.until(async () => (await answerOf(port)) === 404);
  });

  after(async () => {
    keyServer?.close();
    await sandbox?.close();
  });

  it("verifies a token with the provider's key set, over HTTPS", async () => {
    const authorization = `Bearer ${await signer.sign({ sub: 'ana' })}`;
    expect((await visit('http://api.example.com/', undefined, { authorization })).body).to.equal('/ ana undefined');
    expect((await visit('http://api.example.com/')).status).to.equal(401);
  });

  it("lets no stranger reach the tool by the manual's recipe for oauth2-proxy", async () => {
    reached.length = 0;
    const paths = [
      '/',
      '/ping',
      '/ready',
      '/robots.txt',
      '//robots.txt',
      '/robots.txt?a',
      '/robots.txt/',
      '/oauth2/ping',
      '/oauth2/static/css/bulma.min.css',
      '/oauth2x',
    ];
    const forged = { cookie: '_oauth2_proxy=forged', 'x-auth-request-user': 'ana', 'x-forwarded-uri': '/robots.txt' };
    for (const path of paths) await visit(`http://tool.example.com${path}`, undefined, forged);
    const script = await visit('http://tool.example.com/', undefined, { accept: 'application/json' });
    expect([script.status, reached]).to.eql([401, []]);
  });

  it('signs in by way of a fixed path', async () => {
    const jar = new Jar();
    const page = 'http://wiki.example.com/a%20b?year=2030&month=1';
    const toSignIn = await visit(page, jar, { 'x-auth-request-user': 'ana' });
    expect(toSignIn.status).to.equal(302);
    const back = await logIn(new URL(toSignIn.location, page).href, jar);
    expect(new URL(back.location, page).href).to.equal(page);
    expect((await visit(page, jar, { 'x-auth-request-user': 'root' })).body).to.equal(
      '/a%20b?year=2030&month=1 ana ana@example.com',
    );
  });

  it('sends a browser to the provider and back, and then refreshes its cookies', async () => {
    const jar = new Jar();
    const page = 'http://tool.example.com/reports?year=2030';
    const back = await logIn(page, jar);
    expect([back.status, new URL(back.location, page).href]).to.eql([302, page]);
    const view = () => visit(page, jar, { 'x-auth-request-user': 'root' });
    expect((await view()).body).to.equal('/reports?year=2030 ana ana@example.com');

    let refreshed;
    await oauth2Proxy.until(async () => (refreshed = await view()).cookies.length > 0);
    expect([refreshed.status, provider.grants.at(-1)]).to.eql([200, 'refresh_token']);
    expect(refreshed.cookies.filter((line) => /^_oauth2_proxy_\d=[^;]/.test(line)).length).to.be.above(1);
    expect((await view()).body).to.equal('/reports?year=2030 ana ana@example.com');

    oauth2Proxy.child.kill();
    await oauth2Proxy.ended;
    expect((await view()).status).to.equal(503);
  });
});
