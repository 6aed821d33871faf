import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { startPod } from '../testing/backends.ts';
import { PROTOCOLS } from '../testing/protocols.ts';
import { cluster, route, rule, sticky } from '../testing/snapshots.ts';
import { teardown } from '../testing/teardown.ts';
import { MAX_LOGGED_HEADER_BYTES } from './logged-headers.ts';
import { startLogging } from './testing/logging.ts';

const start = (entries, request, response = []) => startLogging(entries, { accessLogHeaders: { request, response } });

describe('headers in the access log', () => {
  afterEach(teardown);

  it("are the client's as it sent them, and the response's as the client got them", async () => {
    const set = [{ name: 'x-a', value: 'filtered' }];
    const filters = [
      { type: 'RequestHeaderModifier', set },
      { type: 'ResponseHeaderModifier', set },
    ];
    const gateway = await start(
      [route(rule({ a: 1 }, { prefix: '/a' }, { filters })), cluster('a', [await startPod('a')])],
      ['x-a', 'x-absent', 'host', 'content-length'],
      ['x-a', 'x-pod', 'proxy-status'],
    );
    await gateway.send('/a', {
      method: 'PUT',
      body: 'order',
      headers: { host: 'shop:81', 'x-a': ['1', '2'], 'x-b': '3' },
    });
    const refused = await gateway.send('/nowhere');
    const [served, nowhere] = await gateway.lines();
    expect(served.requestHeaders).to.eql({ 'x-a': '1,2', host: 'shop:81', 'content-length': '5' });
    expect(served.responseHeaders).to.eql({ 'x-a': 'filtered', 'x-pod': 'a' });
    expect(nowhere.responseHeaders).to.eql({ 'proxy-status': refused.headers['proxy-status'] });
  });

  for (const [name, header, value] of [
    ['HTTP/2', 'x-pod', 'a'],
    ['gRPC', 'content-type', 'application/grpc+proto'],
  ]) {
    it(`are logged for ${name}`, async () => {
      const backends = [{ cluster: 'ns/a:80', weight: 1, http2: true }];
      const pod = await PROTOCOLS[name].startPod('a');
      const gateway = await start([route(rule({}, {}, { backends })), cluster('a', [pod])], ['x-key'], [header]);
      (await PROTOCOLS[name].call(gateway.port, { key: 'acme' })).close();
      const [line] = await gateway.lines();
      expect(line).to.deep.include({ requestHeaders: { 'x-key': 'acme' }, responseHeaders: { [header]: value } });
    });
  }

  it('stay text, and are bounded', async () => {
    const gateway = await start([], ['x-a']);
    const texts = ['","status":200,"a":"\\', 'é\t\u0085\u2028\u009b31m', '', 'Mozilla/5.0 (bot; +http://a.test/b) c/1'];
    for (const text of [...texts, 'a'.repeat(9000)]) {
      await gateway.send('/', { headers: { 'x-a': Buffer.from(text).toString('latin1') } });
    }
    await gateway.send('/', { headers: { 'x-a': '\xff' } });
    await gateway.send('/');
    const values = (await gateway.lines()).map(({ requestHeaders }) => requestHeaders && requestHeaders['x-a']);
    expect(values).to.eql([...texts, 'a'.repeat(MAX_LOGGED_HEADER_BYTES), '\ufffd', undefined]);
    expect(gateway.written()).to.match(/^[ -~\n]+$/);
  });

  it("hold no URL's query, password or parameters, and no credential under another name", async () => {
    const cases = [
      ['referer', 'https://me:SECRET@a.test/b;jsessionid=SECRET/c?code=SECRET', 'https://a.test/b/c'],
      ['referer', 'https://a.test/b;jsessionid=SECRET?next=/c&code=SECRET', 'https://a.test/b'],
      ['referer', '/b;c#/SECRET', '/b'],
      ['x-a', '</a?b=SECRET>; rel=next, <//me:SECRET@c/d;e=SECRET>; anchor="/?SECRET"', '</a>, <//c/d>'],
      ['referer', 'b#access_token=SECRET', 'b'],
      ['x-original-uri', 'b?c=SECRET@d', 'b'],
      ['x-a', 'https://a.test?b=SECRET', 'https://a.test'],
      ['x-a', '/b%3Fc=SECRET', '/b'],
      ['x-a', 'Bearer SECRET', undefined],
      ['x-a', 'id=eyJhbGciOiJub25lIn0.SECRET.', undefined],
    ];
    const pod = await startPod('a', (_request, response) => response.setHeader('location', 'next?code=SECRET').end());
    const gateway = await start(
      [route(rule({ a: 1 })), cluster('a', [pod])],
      ['referer', 'x-original-uri', 'x-a'],
      ['location'],
    );
    for (const [name, value] of cases) await gateway.send('/', { headers: { [name]: value } });
    const lines = await gateway.lines();
    expect(lines.map((line, index) => line.requestHeaders?.[cases[index][0]])).to.eql(cases.map((one) => one[2]));
    expect(lines[0].responseHeaders).to.eql({ location: 'next' });
    expect(gateway.written()).not.to.include('SECRET');
  });

  it("hold no policy's session, on any route, nor its token once the policy has gone", async () => {
    const pod = await startPod('a');
    const site = (policy) => [route(rule({ a: 1 }, { prefix: '/a' })), cluster('a', [pod], policy)];
    const gateway = await start(site(sticky({ type: 'Header', sessionName: 'X-Cart' })), ['x-cart'], ['x-cart']);
    const token = (await gateway.send('/a')).headers['x-cart'];
    expect(token).to.be.a('string');
    const send = (path, value) => gateway.send(path, { headers: { 'x-cart': value } });
    await send('/a', token);
    await send('/nowhere', "the application's own");
    await gateway.load(site({}));
    await send('/a', `other, ${token}`);
    await send('/a', `cart="${token}"; other`);
    await send('/a', 'no session');
    const lines = await gateway.lines();
    expect(lines.map(({ requestHeaders, responseHeaders }) => requestHeaders ?? responseHeaders)).to.eql([
      ...Array.from({ length: 5 }),
      { 'x-cart': 'no session' },
    ]);
  });
});
