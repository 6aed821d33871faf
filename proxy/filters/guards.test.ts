import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { CapabilityFilter } from '../../snapshot/capabilities.ts';
import { FIRST_CAPABILITIES } from '../../snapshot/first-capabilities.ts';
import { connectHttp2 } from '../http2/testing/peers.ts';
import { startPod, startPods } from '../testing/backends.ts';
import { explainAt } from '../testing/explain.ts';
import { startGateway } from '../testing/gateway.ts';
import { cluster, fullUpdate, hashBy, named, route, routeFilter, rule } from '../testing/snapshots.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';

const DENY = { clientAddresses: { deny: ['127.0.0.0/8'] } };
const ALLOW = { clientAddresses: { allow: ['127.0.0.0/8'] } };
const MIRROR = { type: 'RequestMirror', cluster: 'ns/copy:80', fraction: 1 };
const guarded = (filters = [named('guard')], more = {}) => route(rule({ a: 1 }, {}, { filters, ...more }));

async function start(parts, routed = guarded(), settings = {}) {
  const [pod, copy] = await Promise.all([startPod('a'), startPod('copy')]);
  const rest = [routed, cluster('a', [pod]), cluster('copy', [copy])];
  const entries = (next) => (next ? [routeFilter('guard', next), ...rest] : rest);
  const gateway = await startGateway(entries(parts), settings);
  const status = async (...request) => (await gateway.send(...request)).status;
  return { gateway, pod, copy, status, edit: (next) => gateway.load(entries(next)) };
}

describe('a RouteFilter', () => {
  afterEach(teardown);

  it('closes its rule while it is missing or does not compile, and follows its edits', async () => {
    const redirect = { type: 'RequestRedirect', statusCode: 302 };
    const { gateway, status, edit } = await start(undefined, guarded([redirect, named('guard')]));
    const statuses = [await status()];
    for (const parts of [ALLOW, { rewrite: { pattern: '(', replacement: '' } }, { rateLimit: { scope: 'Future' } }]) {
      await edit(parts);
      statuses.push(await status(), gateway.proxy.problems.length);
    }
    expect(statuses).to.eql([500, 302, 0, 500, 1, 500, 1]);
  });

  it('closes its rule in a proxy of an earlier release, as an ExternalAuth filter does', () => {
    for (const filter of [named('guard'), { type: 'ExternalAuth', protocol: 'HTTP', cluster: 'ns/a:80' }]) {
      const update = fullUpdate([routeFilter('guard', ALLOW), guarded([filter])]);
      const { routes, routeFilters } = new CapabilityFilter(FIRST_CAPABILITIES).reduce(update);
      expect(Object.values(routes)[0].rules).to.eql([rule({})]);
      expect(routeFilters).to.eql({ 'ns/guard': null });
    }
  });

  it("holds the client's address against its lists, where deny wins", async () => {
    const clientAddresses = { allow: ['192.0.2.0/24', '2001:db8::/32'], deny: ['192.0.2.7', '2001:db8:bad::/48'] };
    const behind = await start({ clientAddresses }, guarded(), { trustedProxies: ['127.0.0.1'] });
    const from = (hops) => ({ headers: { 'x-forwarded-for': hops } });
    const allowed = ['192.0.2.1', '::ffff:192.0.2.1', '2001:DB8::1', '192.0.2.7, 192.0.2.1'];
    const denied = ['192.0.2.7', '::ffff:c000:207', '2001:db8:bad::1', '192.0.2.1, 198.51.100.1', 'unknown'];
    for (const hops of allowed) expect(await behind.status('/', from(hops)), hops).to.equal(200);
    for (const hops of denied) expect(await behind.status('/', from(hops)), hops).to.equal(403);
    expect(await (await start({ clientAddresses })).status('/', from('192.0.2.1'))).to.equal(403);
  });

  it('refuses with a cause, CORS headers and a gRPC status, and sends no upgrade or mirror', async () => {
    const cors = { type: 'CORS', allowOrigins: ['*'], maxAge: 5 };
    const { gateway, pod, copy, status, edit } = await start(DENY, guarded([MIRROR, named('guard'), cors]));
    const { headers } = await gateway.send('/', { headers: { origin: 'https://app.example' } });
    expect(headers).to.include({
      'access-control-allow-origin': 'https://app.example',
      'proxy-status': 'plimsoll; error=http_request_denied; details="the client address is not allowed"',
    });
    expect(await status('/', { headers: { connection: 'upgrade', upgrade: 'websocket' } })).to.equal(403);
    const call = await gateway.send('/a.B/C', { method: 'POST', headers: { 'content-type': 'application/grpc' } });
    expect([call.status, call.headers['grpc-status']]).to.eql([200, '7']);
    const metrics = await (await gateway.probe('/metrics')).text();
    expect(metrics).to.include('plimsoll_rejections_total{service="ns/a",cause="address_denied"} 3');
    await edit(ALLOW);
    await status('/allowed');
    await until(() => copy.seen[0]);
    expect([...pod.seen, ...copy.seen].map(({ url }) => url)).to.eql(['/allowed', '/allowed']);
  });

  it('is named in the access log when it refuses', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'plimsoll-guards-'));
    onTeardown(() => rmSync(folder, { recursive: true }));
    const file = join(folder, 'log');
    const { status } = await start(DENY, guarded(), { accessLog: true, accessLogFd: openSync(file, 'a') });
    await status();
    const line = await until(() => /.*\n/.exec(readFileSync(file, 'utf8'))?.[0]);
    expect(JSON.parse(line)).to.include({ status: 403, cause: 'address_denied', filter: 'ns/guard', service: 'ns/a' });
  });

  it('spends the rate once for a retry, also if it is edited meanwhile', async () => {
    const retry = { attempts: 1, codes: [503], backoffMs: 1 };
    const rateLimit = { requests: 1, perMs: 3_600_000, burst: 2, scope: 'Replica' };
    const { pod, status, edit } = await start({ rateLimit }, guarded(undefined, { retry }));
    const answered = status('/hold');
    const first = await until(() => pod.held.pop());
    await edit({ ...ALLOW, rateLimit });
    first.writeHead(503).end();
    (await until(() => pod.held.pop())).end();
    expect([await answered, await status(), await status()]).to.eql([200, 200, 429]);
  });

  it('guards a retry as it is by then', async () => {
    const retry = { attempts: 1, codes: [503], backoffMs: 1 };
    const { pod, status, edit } = await start(ALLOW, guarded(undefined, { retry }));
    const answered = status('/hold');
    const response = await until(() => pod.held[0]);
    await edit(DENY);
    response.writeHead(503).end();
    expect([await answered, pod.seen.length]).to.eql([403, 1]);
  });

  it('refuses a path that a backend could take for a guarded one', async () => {
    const guard = { filters: [named('guard')] };
    const rules = [
      rule({ a: 1 }),
      ...['/admin', '/a/b', '/@me'].map((prefix) => rule({ a: 1 }, { prefix }, guard)),
      rule({}, { prefix: '/closed' }),
      rule({ a: 1 }, { prefix: '/open' }),
    ];
    const { status } = await start(DENY, route(rules));
    const byStatus = {
      403: '/admin //admin /%61dmin /x/../admin /x/%2e%2e/admin /./admin /a//b /admin/;x /admin/x%2Fy',
      400: String.raw`/admin;x /admin%3bx /admin%2fx /admin\x /admin%5Cx /%2Fadmin /;/admin /.;/admin /admin%00.png
        /a;x%2Fy/b /a%2Fb;x /%40me /x/..;/admin /closed;x`,
      200: '/other;x /other%2Fadmin /administrator;x /open;x /%40you',
    };
    for (const [expected, paths] of Object.entries(byStatus))
      for (const path of paths.split(/\s+/)) expect(await status(path), path).to.equal(Number(expected));
  });

  it('lets such a path pass if its own rule has the same guard', async () => {
    const rules = ['/', '/admin'].map((prefix) => rule({ a: 1 }, { prefix }, { filters: [named('guard')] }));
    expect(await (await start(ALLOW, route(rules))).status('/admin;x')).to.equal(200);
  });

  it('rewrites the path for the backend and its mirror, and a later URLRewrite of the host keeps it', async () => {
    const filters = [named('guard'), { type: 'URLRewrite', hostname: 'inner' }, MIRROR];
    const { pod, copy, status } = await start(
      { rewrite: { pattern: '^/a/(.*)', replacement: '/b/$1' } },
      guarded(filters),
    );
    await status('/a/c?d');
    for (const { url, headers } of [pod.seen[0], await until(() => copy.seen[0])])
      expect([url, headers.host]).to.eql(['/b/c?d', 'inner']);
  });
});

describe('a limit on the size of a body', () => {
  afterEach(teardown);

  it('refuses a stated length before the backend hears of it', async () => {
    const { pod, status } = await start({ maxRequestBodySize: 10 });
    const post = (length) => status('/', { method: 'POST', body: 'x'.repeat(length) });
    expect([await post(11), await post(10), await status(), pod.seen.length]).to.eql([413, 200, 200, 2]);
  });

  it('never lets the backend or a mirror see the end of a longer body of unstated length', async () => {
    const { gateway, pod, copy, status } = await start({ maxRequestBodySize: 10 }, guarded([named('guard'), MIRROR]));
    const request = gateway.open('/hold', { method: 'POST' });
    request.write('x'.repeat(10));
    const seen = await until(() => pod.seen[0] && copy.seen[0] && [pod.seen[0], copy.seen[0]]);
    const [response] = await once(request.end('x'), 'response');
    await until(() => seen.every(({ destroyed }) => destroyed));
    expect([response.statusCode, ...seen.map(({ complete }) => complete)]).to.eql([413, false, false]);
    const chunked = { method: 'POST', headers: { 'transfer-encoding': 'chunked' }, body: 'x'.repeat(10) };
    expect(await status('/', chunked)).to.equal(200);
  });

  it('holds in HTTP/2', async () => {
    const { gateway } = await start({ maxRequestBodySize: 10 });
    const stream = connectHttp2(gateway.port).request({ ':method': 'POST', ':path': '/hold' });
    const [head] = await once(stream.on('error', () => {}).end('x'.repeat(11)), 'response');
    expect(head[':status']).to.equal(413);
  });

  it('does not count what follows an upgrade', async () => {
    const { gateway, pod } = await start({ maxRequestBodySize: 0 });
    pod.server.on('upgrade', (_request, socket) => {
      socket.on('error', () => {}).write('HTTP/1.1 101 OK\r\nconnection: upgrade\r\nupgrade: echo\r\n\r\n');
      socket.pipe(socket);
    });
    const [, socket] = await once(
      gateway.open('/', { headers: { connection: 'upgrade', upgrade: 'echo' } }).end(),
      'upgrade',
    );
    socket.write('hello');
    expect(String(await once(socket, 'data'))).to.equal('hello');
    socket.destroy();
  });
});

describe('a header modifier before a hash', () => {
  afterEach(teardown);

  it('decides the pod by what it sets, and not by what it removes, in explain too', async () => {
    const modifying = (prefix, edit) =>
      rule({ a: 1 }, { prefix }, { filters: [{ type: 'RequestHeaderModifier', ...edit }] });
    const rules = [
      rule({ a: 1 }),
      modifying('/set', { set: [{ name: 'x-tenant', value: 'acme' }] }),
      modifying('/remove', { remove: ['x-tenant'] }),
    ];
    const gateway = await startGateway([
      route(rules),
      cluster('a', await startPods('a', 4), hashBy('Header', 'x-tenant')),
    ]);
    const podOf = async (path, tenant) => {
      const { pod } = await gateway.send(path, { headers: { 'x-tenant': tenant } });
      const asked = await explainAt(gateway, {
        url: `http://a:${gateway.port}${path}`,
        headers: [['x-tenant', tenant]],
      });
      expect((await asked.json()).endpoint.name).to.equal(`ns/${pod}`);
      return pod;
    };
    for (const tenant of 'abcdef') {
      expect(await podOf('/set', tenant)).to.equal(await podOf('/', 'acme'));
      expect(await podOf('/remove', tenant)).to.equal(await podOf('/', tenant));
    }
  });
});
