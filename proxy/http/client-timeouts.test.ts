import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { GET, post, responseHead, serve } from '../http1/testing/served.ts';
import { closeAll, until } from '../http1/testing/sockets.ts';
import { DRAIN_GRACE_MS } from '../transport/limits.ts';
import * as limits from './limits.ts';

const DAY_MS = 86_400_000;
const UPGRADE = 'GET / HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n';
const ok = (exchange) => exchange.reply('ok');

describe('HTTP/1.1 server timeouts', () => {
  afterEach(closeAll);

  it('close an idle connection in silence, counting from its last response', async () => {
    const served = await serve('', ok);
    served.pass(limits.IDLE_TIMEOUT_MS - 1);
    await served.deliver(GET);
    served.pass(limits.IDLE_TIMEOUT_MS - 1);
    expect(served.socket.writable).to.equal(true);
    served.pass(1);
    expect(await served.client.ended()).to.match(/ok$/);
  });

  it('answer 408 to a head that trickles', async () => {
    const served = await serve();
    await served.deliver('GET / HT');
    served.pass(limits.HEAD_TIMEOUT_MS - 1);
    await served.deliver('T');
    served.pass(1);
    expect(await served.client.ended()).to.match(/^HTTP\/1.1 408 .*error=http_request_error/s);
  });

  it('let a body trickle, and answer 408 when it stalls', async () => {
    const served = await serve(post('Content-Length: 9'));
    for (const byte of 'abc') {
      await served.deliver(byte);
      served.pass(limits.BODY_TIMEOUT_MS - 1);
    }
    expect(served.exchanges[0].aborts).to.equal(0);
    served.pass(1);
    expect(served.exchanges[0].aborts).to.equal(1);
    expect(await served.client.ended()).to.match(/^HTTP\/1.1 408 /);
  });

  it('do not blame the client for a paused upload, but end one that the backend never takes', async () => {
    const served = await serve('', (exchange) => (exchange.wantsMore = false));
    await served.deliver(`${post('Content-Length: 9')}a`);
    served.pass(limits.STALLED_READER_TIMEOUT_MS - 1);
    expect(served.exchanges[0].aborts).to.equal(0);
    served.pass(1);
    expect(served.exchanges[0]).to.include({ aborts: 1, cutFor: 'stalledBackend' });
  });

  it('cut a client that has stopped reading', async () => {
    const served = await serve(GET);
    served.client.socket.pause();
    const exchange = await served.exchange();
    exchange.downstream.head(responseHead(200));
    expect(exchange.downstream.data(Buffer.alloc(32_000_000))).to.equal(false);
    served.pass(limits.STALLED_READER_TIMEOUT_MS - 1);
    expect(exchange.aborts).to.equal(0);
    served.pass(1);
    expect(exchange).to.include({ aborts: 1 }).and.not.have.property('cutFor');
  });

  it('spare a slow backend, a quiet stream and a quiet WebSocket', async () => {
    for (const [text, status] of [[GET], [GET, 200], [post('Transfer-Encoding: chunked'), 200], [UPGRADE, 101]]) {
      const served = await serve(text, ({ downstream }) => status && downstream.head(responseHead(status)));
      await served.exchange();
      served.pass(DAY_MS);
      expect(served.socket.writable).to.equal(true);
    }
  });

  it('end a half-closed WebSocket once it is silent', async () => {
    const served = await serve(UPGRADE, ({ downstream }) => downstream.head(responseHead(101)));
    const exchange = await served.exchange();
    served.client.socket.end();
    await until(() => exchange.ended);
    served.pass(limits.HALF_CLOSED_TIMEOUT_MS - 1);
    exchange.downstream.data(Buffer.from('more'));
    await served.client.received('more');
    served.pass(limits.HALF_CLOSED_TIMEOUT_MS - 1);
    expect(exchange.aborts).to.equal(0);
    served.pass(1);
    expect(exchange.aborts).to.equal(1);
  });

  it('linger only briefly for a silent client, and not for ever for one that sends on', async () => {
    const silent = await serve(post('Connection: close'), ok);
    await silent.client.ended();
    silent.pass(limits.LINGER_QUIET_MS);
    expect(silent.socket.destroyed).to.equal(true);

    const talker = await serve(post('Connection: close'), ok);
    await talker.client.ended();
    for (let ms = 0; ms < limits.LINGER_TIMEOUT_MS; ms += 1000) {
      expect(talker.socket.destroyed).to.equal(false);
      await talker.deliver('a');
      talker.pass(1000);
    }
    expect(talker.socket.destroyed).to.equal(true);
  });

  describe('in a drain', () => {
    it('close after the response in progress', async () => {
      const served = await serve(GET);
      const exchange = await served.exchange();
      served.connection.drain();
      served.pass(DAY_MS);
      ok(exchange);
      expect(await served.client.ended()).to.match(/connection: close.*ok$/s);
    });

    it('still answer a request that comes within the grace', async () => {
      const served = await serve('', ok);
      served.pass(limits.IDLE_TIMEOUT_MS - 1);
      served.connection.drain();
      served.pass(DRAIN_GRACE_MS - 1);
      served.client.send(GET);
      expect(await served.client.ended()).to.match(/connection: close.*ok$/s);
    });

    it('close an idle connection after the grace', async () => {
      const served = await serve();
      served.connection.drain();
      served.pass(DRAIN_GRACE_MS);
      expect(await served.client.ended()).to.equal('');
    });
  });
});
