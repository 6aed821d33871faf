import { once } from 'node:events';
import { connect } from 'node:tls';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { selfSigned } from '../platform/testing/key-pair.ts';
import { until } from '../platform/testing/until.ts';
import { close, listen } from './servers.ts';
import { WebhookServer } from './webhook-server.ts';

const REVIEW = 'POST /validate HTTP/1.1\r\nHost: webhook\r\nContent-Length: 2\r\n\r\n{}';

describe("the webhook's server", () => {
  let server, socket, heard, pending;
  const statuses = () => [...heard.matchAll(/^HTTP\/1.1 (\d+)/gm)].map(([, status]) => Number(status));
  async function answer() {
    await until(() => pending.length > 0);
    pending.shift().end();
  }

  beforeEach(async () => {
    const keyPair = await selfSigned('webhook');
    [heard, pending] = ['', []];
    server = new WebhookServer((_request, response) => pending.push(response), keyPair);
    await listen(server, 0, '127.0.0.1');
    socket = connect({ host: '127.0.0.1', port: server.address().port, servername: 'webhook', ca: keyPair.cert });
    socket.on('data', (chunk) => (heard += chunk));
    await once(server, 'secureConnection');
  });
  afterEach(() => {
    socket.destroy();
    server.close();
  });

  it('keeps a connection for longer than the API server does', async () => {
    for (const count of [1, 2]) {
      socket.write(REVIEW);
      await answer();
      await until(() => statuses().length === count);
    }
    expect(statuses()).to.deep.equal([200, 200]);
    expect(Math.min(server.keepAliveTimeout, server.headersTimeout)).to.be.above(90_000);
  });

  it('asks for a review again if it crosses the close', async () => {
    const closed = close(server, 20_000);
    socket.write(REVIEW);
    await Promise.all([closed, once(socket, 'close')]);
    expect([statuses(), pending]).to.deep.equal([[503], []]);
    expect(heard).to.include('\r\nRetry-After: 0\r\n');
  });

  it('finishes a review that is under way at the close, and asks for the next again', async () => {
    socket.write(REVIEW);
    await until(() => pending.length > 0);
    const closed = close(server, 20_000);
    await answer();
    await Promise.all([closed, once(socket, 'close')]);
    expect(statuses()).to.deep.equal([200, 503]);
  });
});
