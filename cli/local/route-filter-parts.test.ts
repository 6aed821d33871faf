import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { MAX_PENDING_PASSWORDS } from '../../proxy/filters/basic-auth/limits.ts';
import { service } from '../testing/manifests.ts';
import { answerOf, Sandbox } from '../testing/sandbox.ts';

const PASSWORD = 'pä:ss';
/** Made by OpenSSL and by libxcrypt. */
const HASHES = {
  bcrypt: '$2y$05$abcdefghijklmnopqrstuudtY5L58DJw/vZi5DBaPop8khzotnulK',
  apr1: '$apr1$KXJPl2PF$qOvsWjR/RGba0XorbmSjU0',
  md5: '$1$cvapp4pu$V07o6Wf33SP1FtucM40lU1',
  zoë: '{SHA}bGkQtTTkOUsshX+8+f+zizTHrUw=',
};
const HTPASSWD = `\uFEFF# staff\r\n${Object.entries(HASHES)
  .map((row) => `${row.join(':')}\r\n`)
  .join('')}\r\n`;
const AUTH = { protocol: 'HTTP', backendRef: { name: 'auth', port: 80 } };

/** Each serves the host `NAME.test`. */
const FILTERS = {
  basic: { basicAuth: { secretRef: { name: 'users' }, realm: 'The "staff"' } },
  map: { basicAuth: { secretRef: { name: 'map' }, format: 'Map' } },
  crypt: { basicAuth: { secretRef: { name: 'crypt' } } },
  slow: { basicAuth: { secretRef: { name: 'slow' } } },
  absent: { basicAuth: { secretRef: { name: 'absent' } } },
  forward: {
    externalAuth: {
      ...AUTH,
      http: {
        forwardAuth: { path: '/verify?group=a', host: 'auth.test' },
        signInUrl: 'https://auth.test/start?rd={scheme}://{host}{path}{query}&rm={method}',
        allowedResponseHeaders: ['x-user'],
      },
    },
  },
  moved: { redirect: { location: 'https://www.{hostname}{path}{query}', statusCode: 308 } },
  groups: { redirect: { pattern: '^/old/([^/]*)/(.*)', location: '/$2?from=$1' } },
  gone: { directResponse: { statusCode: 410, body: 'Fermé' } },
  exempt: { rateLimit: { requests: 1, per: '1h', exempt: ['127.0.0.0/8'] } },
  limited: { rateLimit: { requests: 1, per: '1h', exempt: ['192.0.2.1'] } },
  mtls: {
    clientCertificateHeaders: {
      subject: 'X-Subject',
      issuer: 'x-issuer',
      certificate: 'x-pem',
      verification: 'x-verify',
    },
  },
};

const GATEWAY_API = 'gateway.networking.k8s.io/v1';
const manifest = (apiVersion, kind, name, rest) =>
  `---\n${JSON.stringify({ apiVersion, kind, metadata: { name }, ...rest })}\n`;
const secret = (name, stringData) => manifest('v1', 'Secret', name, { stringData });
const route = (name, rule) =>
  manifest(GATEWAY_API, 'HTTPRoute', name, {
    spec: { parentRefs: [{ name: 'public' }], hostnames: [`${name}.test`], rules: [rule] },
  });
const filtered = ([name, spec]) =>
  manifest('plimsoll.dev/v1alpha1', 'RouteFilter', name, { spec }) +
  route(name, {
    filters: [{ type: 'ExtensionRef', extensionRef: { group: 'plimsoll.dev', kind: 'RouteFilter', name } }],
    ...(name !== 'moved' && name !== 'gone' && { backendRefs: [{ name: 'echo', port: 80 }] }),
  });
const secretRefs = (name) => [{ group: '', kind: 'Secret', name }];
const overTls = (name, port, validation, options) =>
  service(name, port) +
  route(name, { backendRefs: [{ name, port: 80 }] }) +
  manifest(GATEWAY_API, 'BackendTLSPolicy', name, {
    spec: {
      targetRefs: [{ group: '', kind: 'Service', name }],
      validation: { hostname: 'server.test', ...validation },
      options,
    },
  });
const as = (user, password = PASSWORD) => ({
  authorization: `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`,
});
const echo = ({ headers }, response) => response.end(JSON.stringify(headers));

describe('the parts of a RouteFilter under plimsoll run', () => {
  let box, proxy, port, strictPort, lenientPort, tlsBackend, client, asked;

  async function send(name, path = '/', headers = {}, { body, ...options } = {}) {
    const all = {
      host: '127.0.0.1',
      port,
      path,
      agent: false,
      headers: { host: `${name}.test`, ...headers },
      ...options,
    };
    const [response] = await once((options.ca ? https : http).request(all).end(body), 'response');
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  const status = async (...request) => (await send(...request)).status;
  const seen = async (...request) => JSON.parse((await send(...request)).body);

  before(async function () {
    this.timeout(60_000);
    box = new Sandbox();
    const server = await selfSigned('server.test');
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -utf8 -keyout key -out cert -subj';
    execFileSync('openssl', [...request.split(' '), '/O=Acme, Inc./OU=a+UID=b/CN=Zoë'], {
      cwd: box.folder,
      stdio: 'pipe',
    });
    const [cert, key] = ['cert', 'key'].map((name) => readFileSync(box.path(name), 'utf8'));
    client = { cert, key, ca: server.cert, servername: 'mtls.test', checkServerIdentity: () => undefined };
    tlsBackend = https.createServer(server, echo);
    await once(tlsBackend.listen(0, '127.0.0.1'), 'listening');
    const auth = await box.serve(({ method, url, headers }, response) => {
      asked = { method, url, headers };
      response.writeHead(Number(headers['x-verdict']), { 'x-user': 'ana', 'set-cookie': 'a=b' }).end();
    });
    [port, strictPort, lenientPort] = [await freePort(), await freePort(), await freePort()];
    const validation = { caCertificateRefs: secretRefs('clients') };
    const lenient = { port: lenientPort, tls: { validation: { ...validation, mode: 'AllowInsecureFallback' } } };
    const tls = { certificateRefs: [{ name: 'server' }] };
    const spec = {
      gatewayClassName: 'plimsoll',
      tls: { frontend: { default: { validation }, perPort: [lenient] } },
      listeners: [
        { name: 'http', protocol: 'HTTP', port },
        { name: 'strict', protocol: 'HTTPS', port: strictPort, tls },
        { name: 'lenient', protocol: 'HTTPS', port: lenientPort, tls },
      ],
    };
    const [tlsPort, system, own] = [
      tlsBackend.address().port,
      { wellKnownCACertificates: 'System' },
      { caCertificateRefs: secretRefs('server') },
    ];
    const skip = (value) => ({ 'plimsoll.dev/insecure-skip-verify': value });
    box.write({
      'users.yaml': secret('users', { auth: HTPASSWD }),
      'all.yaml': [
        manifest(GATEWAY_API, 'Gateway', 'public', { spec }),
        secret('server', { 'tls.crt': server.cert, 'tls.key': server.key, 'ca.crt': server.cert }),
        secret('clients', { 'ca.crt': cert }),
        secret('map', { ana: `${HASHES.apr1}\n` }),
        secret('crypt', { auth: `ana:${HASHES.apr1}\nbo:rqXexS6ZhobKA` }),
        secret('slow', { auth: `ana:${HASHES.bcrypt.replace('$05$', '$31$')}` }),
        service('echo', await box.serve(echo)),
        service('auth', auth),
        ...Object.entries(FILTERS).map(filtered),
        overTls('skipped', tlsPort, system, skip('true')),
        overTls('verified', tlsPort, system, skip('yes')),
        overTls('trusted', tlsPort, own),
        overTls('both', tlsPort, own, skip('true')),
      ].join(''),
    });
    proxy = box.plimsoll(['run', '.', '--admin-port', '0', '--metrics-port', '0', '--workers', '1']);
    await proxy.until(async () => (await answerOf(port)) === 404);
  });

  after(async () => {
    tlsBackend?.close().closeAllConnections();
    await box?.close();
  });

  it('checks each kind of htpasswd hash, and keeps the password from the backend', async () => {
    for (const user of Object.keys(HASHES)) {
      for (const _ of ['checked', 'remembered']) {
        expect(await seen('basic', '/', as(user)), user)
          .to.include({ host: 'basic.test' })
          .and.not.have.property('authorization');
      }
      expect(await status('basic', '/', as(user, 'pa:ss')), user).to.equal(401);
    }
    expect([await status('map', '/', as('ana')), await status('map', '/', as('apr1'))]).to.eql([200, 401]);
  });

  it('challenges any other credentials', async () => {
    const twice = { authorization: [as('md5').authorization, as('md5').authorization] };
    const odd = [as('bcrypt', `${PASSWORD}\0${PASSWORD}`), as('apr1', 'x'.repeat(5000)), { authorization: 'Basic !' }];
    for (const headers of [{}, as('nobody'), as(''), as('md5', ''), as('md5', HASHES.md5), twice, ...odd]) {
      const answer = await send('basic', '/', headers);
      expect([answer.status, answer.headers['www-authenticate']]).to.eql([
        401,
        'Basic realm="The \\"staff\\"", charset="UTF-8"',
      ]);
    }
  });

  it('closes the rule while its Secret is missing or has a hash that it does not take', async () => {
    for (const name of ['absent', 'crypt', 'slow']) expect(await status(name, '/', as('ana')), name).to.equal(500);
    expect(proxy.stdout + proxy.stderr)
      .to.include('line 2 of auth')
      .and.not.include('rqXexS6ZhobKA');
  });

  it('serves a known user while guesses fill the queue', async () => {
    expect(await status('basic', '/', as('md5'))).to.equal(200);
    const guesses = Array.from({ length: 4 * MAX_PENDING_PASSWORDS }, (_, n) =>
      status('basic', '/', as('md5', `${n}`)),
    );
    expect(await status('basic', '/', as('md5'))).to.equal(200);
    expect([...new Set(await Promise.all(guesses))]).to.have.members([401, 503]);
  }).timeout(30_000);

  it('asks at a fixed path, with a description that the client cannot forge', async () => {
    const forged = {
      'x-original-url': '/public',
      x_original_uri: '/public',
      'x-forwarded-uri': '/public',
      'x-user': 'root',
    };
    const headers = { 'x-verdict': '202', cookie: 'c=d', ...forged };
    const answer = await send('forward', '/x/../a?b=c', headers, { method: 'POST', body: 'text' });
    expect(JSON.parse(answer.body)).to.include({ 'x-user': 'ana', 'content-length': '4' });
    expect(answer.headers['set-cookie']).to.eql(['a=b']);
    expect(asked).to.include({ method: 'GET', url: '/verify?group=a' });
    expect(asked.headers).to.include({
      host: 'auth.test',
      cookie: 'c=d',
      'x-original-url': 'http://forward.test/a?b=c',
      'x-original-method': 'POST',
      'x-forwarded-host': 'forward.test',
      'x-forwarded-for': '127.0.0.1',
    });
    expect(JSON.stringify(asked)).not.to.include('/public');
  });

  it('turns only a 401 into the redirect to sign in', async () => {
    const answer = await send('forward', '/a%20b?c=d&rd=//other.test', { 'x-verdict': '401' });
    expect([answer.status, answer.headers['set-cookie']]).to.eql([302, ['a=b']]);
    expect([...new URL(answer.headers.location).searchParams]).to.eql([
      ['rd', 'http://forward.test/a%20b?c=d&rd=//other.test'],
      ['rm', 'GET'],
    ]);
    for (const [verdict, expected] of [
      [403, 403],
      [500, 503],
    ])
      expect(await status('forward', '/', { 'x-verdict': verdict })).to.equal(expected);
  });

  it('redirects with parts of the request, and never to a host that the path names', async () => {
    for (const [name, path, expected, location] of [
      ['moved', '/a/b?c=d', 308, 'https://www.moved.test/a/b?c=d'],
      ['groups', '/old/a&b%20c/d/e?dropped', 302, '/d/e?from=a%26b%20c'],
      ['groups', '/old/a//other.test', 302, '/other.test?from=a'],
      ['groups', '/old/a/\\other.test', 302, '/%5Cother.test?from=a'],
      ['groups', '/new', 200, undefined],
    ]) {
      const answer = await send(name, path);
      expect([answer.status, answer.headers.location], path).to.eql([expected, location]);
    }
  });

  it('answers without a backend', async () => {
    expect(await send('gone')).to.include({ status: 410, body: 'Fermé' });
    expect(await send('gone', '/', {}, { method: 'HEAD' })).to.include({ status: 410, body: '' });
  });

  it('limits all but exempt addresses', async () => {
    const statuses = [];
    for (const name of ['exempt', 'exempt', 'limited', 'limited']) statuses.push(await status(name));
    expect(statuses).to.eql([200, 200, 200, 429]);
  });

  it("tells the backend of a verified certificate only, and never in the client's words", async () => {
    const forged = { 'x-subject': 'CN=root', x_subject: 'CN=root', 'x-verify': 'SUCCESS' };
    const verified = await seen('mtls', '/', forged, { ...client, port: strictPort });
    const name = execFileSync('openssl', 'x509 -noout -subject -nameopt RFC2253'.split(' '), {
      input: client.cert,
      encoding: 'utf8',
    })
      .trim()
      .replace(/^subject=/, '');
    expect(verified)
      .to.include({ 'x-subject': name, 'x-issuer': name, 'x-verify': 'SUCCESS' })
      .and.not.have.property('x_subject');
    expect(new X509Certificate(decodeURIComponent(verified['x-pem'])).raw).to.eql(new X509Certificate(client.cert).raw);
    for (const options of [{}, { ...client, ...(await selfSigned('stranger')), port: lenientPort }]) {
      expect(await seen('mtls', '/', forged, options))
        .to.include({ 'x-verify': 'NONE' })
        .and.not.have.any.keys('x-subject', 'x_subject', 'x-pem');
    }
  });

  it("verifies a backend with a Secret's CA, and skips that only when told to", async () => {
    const statuses = await Promise.all(['trusted', 'skipped', 'verified', 'both'].map((name) => status(name)));
    expect(statuses).to.eql([200, 200, 502, 500]);
  });

  it('explains them', async () => {
    const explain = async (...args) => (await box.plimsoll(['explain', ...args, '-f', '.']).ended).stdout;
    const signedIn = (password) =>
      explain(`http://basic.test:${port}/`, '-H', `authorization: ${as('bcrypt', password).authorization}`);
    const [right, wrong, moved] = await Promise.all([
      signedIn(),
      signedIn('x'),
      explain(`http://moved.test:${port}/a`),
    ]);
    expect(right).to.match(/^Goes to default\/echo|^Goes to 127/);
    expect(wrong).to.include('the user or password is missing or wrong');
    expect(moved).to.include('https://www.moved.test/a');
  }).timeout(60_000);

  it('forgets a password when the Secret changes', async () => {
    expect(await status('basic', '/', as('md5'))).to.equal(200);
    box.write({ 'users.yaml': secret('users', { auth: `ana:${HASHES.md5}` }) });
    await proxy.until(async () => (await status('basic', '/', as('ana'))) === 200);
    expect(await status('basic', '/', as('md5'))).to.equal(401);
  }).timeout(30_000);
});
