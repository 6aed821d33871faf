import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http2';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { after, afterEach, before, describe, it } from 'mocha';
import { launchBrowser } from '../../hack/browser.ts';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { gatewayToHttp2, podOf, secureGatewayToHttp2 } from './testing/peers.ts';
import { useTools } from './testing/tools.ts';

const LARGE = randomBytes(3_000_000);
const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');
const podAt = (port) => ({ name: 'ns/a', address: '127.0.0.1', port });
const idle = (gateway) => until(async () => (await gateway.inFlight('a')) === 0);

async function startSite() {
  const server = createServer({ settings: { headerTableSize: 100 } }, (request, response) => {
    const isEvents = request.url.startsWith('/events');
    response.setHeader('content-type', isEvents ? 'text/event-stream' : 'text/html');
    if (request.url === '/echo') request.pipe(response);
    else if (isEvents) response.write('data: open\n\n');
    else response.end(request.headers.cookie ?? request.url);
  });
  return secureGatewayToHttp2(await podOf(server));
}

describe('through the proxy', function () {
  this.timeout(120_000);
  const { start, run } = useTools('curl', 'grpc-go', 'h2load', 'nghttp', 'nghttpd', 'chromium');
  let folder;
  before(() => {
    folder = mkdtempSync(join(tmpdir(), 'plimsoll-'));
    writeFileSync(join(folder, 'large'), LARGE);
    writeFileSync(join(folder, 'small'), 'small');
  });
  after(() => rmSync(folder, { recursive: true }));
  afterEach(teardown);

  async function gatewayToNghttpd(...flags) {
    const port = await freePort();
    start('nghttpd', '--no-tls', '--address=127.0.0.1', '--echo-upload', `--htdocs=${folder}`, ...flags, port);
    await until(() => once(connect(port, '127.0.0.1').end().resume(), 'connect').catch(() => false));
    return secureGatewayToHttp2(podAt(port));
  }

  for (const [manner, [client, server]] of Object.entries({
    'as they come': [[], []],
    'with padding and CONTINUATION': [['--padding=200', '--continuation'], ['--padding=200']],
    'with small windows': [
      ['-w', 10, '-W', 16],
      ['-w', 10, '-W', 16],
    ],
    'with small tables': [
      ['-c', 0, '-c', 100],
      ['-c', 50],
    ],
    'with trailers': [
      ['--no-content-length', '--trailer', 'a: b'],
      ['--trailer', 'c: d'],
    ],
  })) {
    it(`nghttp and nghttpd exchange large bodies ${manner}`, async () => {
      const { securePort } = await gatewayToNghttpd(...server);
      const url = `https://127.0.0.1:${securePort}`;
      expect((await run('nghttp', '-m', 3, ...client, `${url}/small`)).output).to.equal('small'.repeat(3));
      const { bytes, errors } = await run('nghttp', '-d', join(folder, 'large'), ...client, `${url}/`);
      expect(digest(bytes), errors).to.equal(digest(LARGE));
    });
  }

  it('h2load keeps the most streams open to nghttpd, and loses none', async () => {
    const gateway = await gatewayToNghttpd();
    const { output } = await run('h2load', '-n', 6000, '-c', 2, '-m', 256, `http://127.0.0.1:${gateway.port}/small`);
    expect(output).to.include('6000 succeeded').and.include('6000 2xx');
    await idle(gateway);
  });

  it('curl uploads and downloads, in clear text and with TLS, and gives up on a stream', async () => {
    const gateway = await startSite();
    for (const [flag, url] of [
      ['--http2-prior-knowledge', `http://127.0.0.1:${gateway.port}`],
      ['--insecure', `https://127.0.0.1:${gateway.securePort}`],
    ]) {
      const curl = ['curl', '--disable', '--silent', '--no-buffer', flag];
      const upload = ['--data-binary', `@${join(folder, 'large')}`, '--write-out', '%{stderr}%{http_version}'];
      const { code, bytes, errors } = await run(...curl, ...upload, `${url}/echo`);
      expect([code, errors, digest(bytes)]).to.eql([0, '2', digest(LARGE)]);
      const listener = start(...curl, `${url}/events`);
      expect(String(await once(listener.stdout, 'data'))).to.equal('data: open\n\n');
      listener.kill();
      await idle(gateway);
    }
  });

  it('grpc-go makes many, large, long, cancelled and late calls, each kind on one connection', async () => {
    const [port] = await once(start('grpc-go', 'serve').stdout, 'data');
    const gateway = await gatewayToHttp2(podAt(Number(port)));
    for (const [scenario, expected] of Object.entries({
      unary: { OK: 1280 },
      large: { OK: 4 },
      chat: { OK: 1 },
      cancel: { Canceled: 2560 },
      deadline: { DeadlineExceeded: 20 },
    })) {
      const { output } = await run('grpc-go', scenario, `127.0.0.1:${gateway.port}`);
      expect(JSON.parse(output), scenario).to.eql({ ...expected, connections: 1 });
      await idle(gateway);
    }
  });

  it('Chromium loads many resources, sends cookies and large bodies, and cancels streams', async () => {
    const [gateway, browser] = await Promise.all([startSite(), launchBrowser()]);
    onTeardown(() => browser.close());
    const page = await browser.newPage({ ignoreHTTPSErrors: true });
    await page.goto(`https://127.0.0.1:${gateway.securePort}/`);
    const seen = await page.evaluate(async () => {
      const text = async (path, options) => (await fetch(path, options)).text();
      const paths = Array.from({ length: 400 }, (_, index) => `/${index}`);
      const priorities = ['low', 'high', 'auto'];
      const texts = await Promise.all(paths.map((path, index) => text(path, { priority: priorities[index % 3] })));
      for (const path of paths.slice(0, 20)) await (await fetch(`/events${path}`)).body.cancel();
      const body = paths.join().repeat(2000);
      for (const name of ['a', 'b']) document.cookie = `${name}=1`;
      return {
        protocol: performance.getEntriesByType('navigation')[0].nextHopProtocol,
        hasAll: texts.join() === paths.join(),
        hasEcho: (await text('/echo', { method: 'POST', body })) === body,
        cookies: await text('/cookies'),
      };
    });
    expect(seen).to.eql({ protocol: 'h2', hasAll: true, hasEcho: true, cookies: 'a=1; b=1' });
    await idle(gateway);
  });
});
