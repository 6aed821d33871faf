import { get } from 'node:http';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../../platform/testing/until.ts';
import { startPod } from '../../testing/backends.ts';
import { startGateway } from '../../testing/gateway.ts';
import { cluster, named, route, routeFilter, rule } from '../../testing/snapshots.ts';
import { teardown } from '../../testing/teardown.ts';
import { startThreeWorkers } from '../../testing/three-workers.ts';
import { allocateTable, BucketTable, KEYS_PER_SET } from './bucket-table.ts';
import { BY_TENANT, hourly, statuses, tenant } from './testing/limited.ts';

/** The pod keeps each request for `/wait` unanswered. */
async function waiting(parts) {
  const held = [];
  const pod = await startPod('a', ({ url }, response) => (url === '/wait' ? held.push(response) : response.end()));
  const rules = route(rule({ a: 1 }, {}, { filters: [named('limit')] }));
  return { held, snapshot: [cluster('a', [pod]), rules, routeFilter('limit', parts)] };
}

describe('a concurrency limit', () => {
  afterEach(teardown);

  it('counts each key over all workers, until its responses end', async () => {
    const { held, snapshot } = await waiting({ concurrencyLimit: { requests: 3, by: BY_TENANT } });
    const gateway = await startThreeWorkers();
    await gateway.load(snapshot);
    const sent = [1, 2, 3].map(() => gateway.send('/wait', tenant('a')));
    await until(() => held.length === 3);
    expect(await statuses(gateway, 6, tenant('a'))).to.eql(Array(6).fill(429));
    expect(await statuses(gateway, 6, tenant('b'))).to.eql(Array(6).fill(200));
    held[0].end();
    await Promise.race(sent);
    expect(await statuses(gateway, 6, tenant('a'))).to.eql(Array(6).fill(200));
    for (const response of held) response.end();
    await Promise.all(sent);
  });

  it('takes back the place of a client that leaves, beside a rate limit of the same filter', async () => {
    const { held, snapshot } = await waiting({ concurrencyLimit: { requests: 1 }, rateLimit: hourly(100) });
    const gateway = await startGateway(snapshot);
    const request = get(`http://127.0.0.1:${gateway.port}/wait`).on('error', () => {});
    await until(() => held.length === 1);
    expect(await statuses(gateway, 1)).to.eql([429]);
    request.destroy();
    await until(() => held[0].destroyed);
    expect(await statuses(gateway, 2)).to.eql([200, 200]);
  });

  it('keeps its counts when the limit is lowered, and in a full set', () => {
    const table = new BucketTable(allocateTable(1));
    const hold = (key, burst) => table.hold(key, { requests: 0, perMs: 1, burst });
    const releases = [1, 2, 3].map(() => hold('a', 3));
    for (const release of releases) {
      expect(hold('a', 1)).to.equal(undefined);
      release();
    }
    for (const key of 'abcdefg'.slice(0, KEYS_PER_SET)) expect([!hold(key, 1), !hold(key, 1)]).to.eql([false, true]);
    const overflow = hold('x', 1);
    expect(hold('y', 1)).to.equal(undefined);
    overflow();
    expect(hold('y', 1)).to.be.a('function');
  });
});
