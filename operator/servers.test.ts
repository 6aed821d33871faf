import { once } from 'node:events';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { describe, it } from 'mocha';
import { selfSigned } from '../platform/testing/key-pair.ts';
import { OperatorMetrics } from './metrics.ts';
import { close, createHealthServer, createWebhookServer, listen } from './servers.ts';

const portOf = (server) => server.address().port;

describe("the operator's servers", () => {
  it('say why the replica is not ready, while it stays healthy', async () => {
    let reason = 'still listing Service';
    const metrics = new OperatorMetrics();
    metrics.gauge('leader', 'help', () => 1);
    const server = createHealthServer(() => reason, metrics.registry);
    await listen(server, 0, '127.0.0.1');
    const get = async (path) => {
      const response = await fetch(`http://127.0.0.1:${portOf(server)}${path}`);
      return `${response.status} ${await response.text()}`;
    };
    try {
      expect([await get('/healthz'), await get('/readyz')]).to.deep.equal(['200 ok\n', '503 still listing Service\n']);
      reason = undefined;
      expect(await get('/readyz')).to.equal('200 ok\n');
      expect(await get('/metrics')).to.contain('plimsoll_operator_leader 1');
    } finally {
      await close(server, 10_000);
    }
  });

  it('finish an admission that is under way at shutdown, and leave the API server no connection to reuse', async () => {
    const keyPair = await selfSigned('webhook');
    const server = createWebhookServer(() => {}, keyPair);
    await listen(server, 0, '127.0.0.1');
    const agent = new https.Agent({ keepAlive: true, ca: keyPair.cert, servername: 'webhook' });
    const answered = once(https.get({ agent, host: '127.0.0.1', port: portOf(server) }), 'response');
    const [, pending] = await once(server, 'request');
    const closed = close(server, 20_000);
    pending.end('admitted');
    const [response] = await answered;
    expect([await text(response), response.headers.connection]).to.deep.equal(['admitted', 'close']);
    await closed;
  });
});
