import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { teardown } from '../testing/teardown.ts';
import { callIn, complete, gatewayTo } from './testing/peers.ts';

const VERSIONS = ['HTTP/1.1', 'HTTP/2'];
const POST = { method: 'POST' };
const CHUNK = Buffer.alloc(64 * 1024);
/** More than the buffers of two loopback connections and the proxy can hold. */
const FLOOD_BYTES = 64 * 1024 * 1024;

/** Writes as fast as it is allowed to. `stalled` gives the bytes written when that has stopped growing. */
function flood(writable, end) {
  let written = 0;
  const write = () => {
    while (written < FLOOD_BYTES) {
      written += CHUNK.length;
      if (!writable.write(CHUNK)) return void writable.once('drain', write);
    }
    end();
  };
  write();
  return {
    async stalled() {
      for (let before = -1; before !== written; await sleep(150)) before = written;
      return written;
    },
  };
}

for (const [client, backend] of VERSIONS.flatMap((one) => VERSIONS.map((other) => [one, other]))) {
  describe(`an ${client} client of an ${backend} backend`, () => {
    afterEach(teardown);

    async function start(handler) {
      const gateway = await gatewayTo(backend, handler);
      const idle = () => until(async () => (await gateway.inFlight('a')) === 0);
      return { idle, open: (path, options) => callIn(client, gateway, path, options) };
    }

    it('has its head, body and trailers relayed both ways', async () => {
      let seen;
      const { open } = await start((request, response) => {
        seen = request;
        response.writeHead(201, { 'set-cookie': ['a=1', 'b=2'], 'x-many': ['1', '2'], 'x-bytes': 'caf\xe9' });
        request.pipe(response, { end: false });
        request.on('end', () => (response.addTrailers({ 'x-sum': request.trailers['x-sum'] }), response.end()));
      });
      const body = randomBytes(1_000_000).toString('latin1');
      const headers = { cookie: ['a=1', 'b=2'], 'x-many': ['1', '2'], te: 'trailers' };
      const trailers = { 'x-sum': '7', 'x-forwarded-for': '192.0.2.1' };
      const answer = await complete(open('/p?q=%20', { method: 'PUT', headers }), body, trailers);

      expect(seen.rawTrailers).to.eql(['x-sum', '7']);
      expect(seen).to.include({ method: 'PUT', url: '/p?q=%20', httpVersionMajor: backend === 'HTTP/2' ? 2 : 1 });
      expect(seen.headers).to.include({ cookie: 'a=1; b=2', 'x-many': '1, 2', te: 'trailers' });
      expect(seen.headers[':authority'] ?? seen.headers.host).to.match(/^127\.0\.0\.1:\d+$/);
      expect(seen.rawHeaders.filter((name) => name === 'cookie')).to.have.length(1);
      expect(answer).to.deep.include({ status: 201, whole: true, trailers: { 'x-sum': '7' } });
      expect(answer.headers).to.deep.include({ 'set-cookie': ['a=1', 'b=2'], 'x-bytes': 'caf\xe9' });
      expect(answer.raw.filter((name) => name === 'x-many')).to.have.length(2);
      expect(answer.body === body).to.equal(true);
    });

    it('keeps declared lengths, also where no body follows', async () => {
      const { open, idle } = await start((request, response) => {
        const status = Number(request.url.slice(1));
        response.writeHead(status, status === 204 ? {} : { 'content-length': request.headers['content-length'] ?? 5 });
        request.resume().on('end', () => response.end(status === 200 && request.method !== 'HEAD' ? 'abc' : undefined));
      });
      const outcome = async (path, options, body) => {
        const answer = await complete(open(path, options), body);
        return [answer.status, answer.headers['content-length'], answer.body, answer.whole];
      };
      expect(await outcome('/200', { ...POST, headers: { 'content-length': 3 } }, 'xyz')).to.eql([
        200,
        '3',
        'abc',
        true,
      ]);
      expect(await outcome('/200', { method: 'HEAD' })).to.eql([200, '5', '', true]);
      expect(await outcome('/204')).to.eql([204, undefined, '', true]);
      expect(await outcome('/304')).to.eql([304, '5', '', true]);
      await idle();
    });

    it('gets 100 Continue and early hints', async () => {
      const { open } = await start((request, response) => {
        response.writeEarlyHints({ link: '</a.css>; rel=preload' });
        request.pipe(response);
      });
      const call = open('/', { ...POST, headers: { expect: '100-continue' } });
      await until(() => call.interim.length === 2);
      expect(await complete(call, 'body')).to.include({ status: 200, body: 'body' });
      expect(call.interim).to.eql([100, 103]);
    });

    it('gets server-sent events as they come, and ends them by leaving', async () => {
      let events;
      let left = false;
      const { open, idle } = await start((_request, response) => {
        events = response.on('close', () => (left = true));
        response.setHeader('content-type', 'text/event-stream');
        response.flushHeaders();
      });
      const call = open('/');
      await call.answered;
      void call.read();
      for (const event of ['data: 1\n\n', 'data: 2\n\n']) {
        events.write(event);
        await until(() => call.received().endsWith(event));
      }
      call.abort();
      await until(() => left);
      await idle();
    });

    it('never takes a cut response for whole', async () => {
      let cut;
      const { open, idle } = await start((_request, response) => {
        response.write('part');
        cut = () => response.destroy(new Error('cut'));
      });
      const call = open('/');
      await call.answered;
      const answer = call.read();
      await until(() => call.received() === 'part');
      cut();
      expect(await answer).to.include({ status: 200, whole: false });
      await idle();
    });

    it('never has an aborted request taken for complete', async () => {
      const events = [];
      const { open, idle } = await start((request) => {
        const source = request.stream ?? request;
        request.on('data', () => events.push('data')).on('error', () => {});
        // Node ends a stream that was reset, too.
        source.on('end', () => request.stream?.closed || events.push('end')).on('close', () => events.push('close'));
      });
      const call = open('/', POST);
      call.request.write('part');
      await until(() => events.length > 0);
      call.abort();
      await until(() => events.includes('close'));
      expect(events).to.eql(['data', 'close']);
      await idle();
    });

    it('gets a response that comes before its upload has ended', async () => {
      const { open, idle } = await start((_request, response) => response.writeHead(413).end('too large'));
      const call = open('/', POST);
      call.request.write(CHUNK);
      await call.answered;
      expect(await call.read()).to.include({ status: 413, body: 'too large', whole: true });
      await idle();
    });

    it('holds the backend back by reading slowly', async () => {
      let download;
      const { open } = await start((_request, response) => (download = flood(response, () => response.end())));
      const call = open('/');
      await call.answered;
      expect(await download.stalled()).to.be.below(FLOOD_BYTES);
      const { body, whole } = await call.read();
      expect([body.length, whole]).to.eql([FLOOD_BYTES, true]);
    });

    it('is held back by a backend that reads slowly', async () => {
      let read;
      const { open } = await start((request, response) => {
        read = async () => response.end(String((await buffer(request)).length));
      });
      const call = open('/', POST);
      const upload = flood(call.request, call.end);
      await until(() => read);
      expect(await upload.stalled()).to.be.below(FLOOD_BYTES);
      await Promise.all([read(), call.answered]);
      expect((await call.read()).body).to.equal(String(FLOOD_BYTES));
    });
  });
}
