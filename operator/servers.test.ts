import { expect } from 'chai';
import { describe, it } from 'mocha';
import { OperatorMetrics } from './metrics.ts';
import { close, createHealthServer, listen } from './servers.ts';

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
});
