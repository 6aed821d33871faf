import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { createLogger } from '../../../platform/log.ts';
import { startPod } from '../../testing/backends.ts';
import { explainAt } from '../../testing/explain.ts';
import { startGateway } from '../../testing/gateway.ts';
import { cluster, named, route, routeFilter, rule } from '../../testing/snapshots.ts';
import { teardown } from '../../testing/teardown.ts';
import { startThreeWorkers } from '../../testing/three-workers.ts';
import { SET_BYTES } from './bucket-table.ts';
import { ALL_TABLES_BYTES, MAX_TABLE_SETS, MIN_TABLE_SETS } from './limits.ts';
import { RateLimitRegistry } from './registry.ts';
import { BY_TENANT, hourly, limited, statuses, tenant } from './testing/limited.ts';

describe('a rate limit', () => {
  afterEach(teardown);

  it('answers 429 with the time to wait, and keeps the request from the backend', async () => {
    const pod = await startPod('a');
    const gateway = await startGateway(limited(pod, hourly(60, { burst: 2 })));
    expect(await statuses(gateway, 2)).to.eql([200, 200]);
    const { status, headers } = await gateway.send('/');
    expect([status, pod.seen.length]).to.eql([429, 2]);
    expect(Number(headers['retry-after'])).to.be.within(30, 60);
    expect(await (await gateway.probe('/metrics')).text()).to.match(/rejections_total{.*cause="rate_limited"} 1$/m);
  });

  it('is one exact count for all workers', async () => {
    const gateway = await startThreeWorkers();
    await gateway.load(limited(await startPod('a'), hourly(40)));
    const answers = await Promise.all(gateway.workers.flatMap((send) => Array.from({ length: 30 }, () => send('/'))));
    expect(answers.filter(({ status }) => status === 200)).to.have.length(40);
    expect(answers.filter(({ status }) => status === 429)).to.have.length(50);
  });

  it('counts each key apart, and all requests without one together', async () => {
    const gateway = await startGateway(limited(await startPod('a'), hourly(1, { by: BY_TENANT })));
    for (const options of [tenant('a'), tenant('b'), {}])
      expect(await statuses(gateway, 2, options)).to.eql([200, 429]);
    expect(await statuses(gateway, 1, tenant(''))).to.eql([429]);
  });

  it('counts the addresses of an IPv6 /64 together', async () => {
    const entries = limited(await startPod('a'), hourly(1, { by: { keyType: 'SourceIP' } }));
    const gateway = await startGateway(entries, { trustedProxies: ['127.0.0.1'] });
    const seen = [];
    for (const from of ['2001:db8::1', '2001:DB8:0:0:ffff::2', '2001:db8:0:1::1', '192.0.2.1', '::ffff:192.0.2.1']) {
      seen.push(...(await statuses(gateway, 1, { headers: { 'x-forwarded-for': from } })));
    }
    expect(seen).to.eql([200, 429, 200, 200, 429]);
  });

  it('reads a header that an earlier filter has set', async () => {
    const set = { type: 'RequestHeaderModifier', set: [{ name: 'x-tenant', value: 'fixed' }] };
    const gateway = await startGateway(limited(await startPod('a'), hourly(1, { by: BY_TENANT }), [set]));
    expect([await statuses(gateway, 1, tenant('a')), await statuses(gateway, 1, tenant('b'))]).to.eql([[200], [429]]);
  });

  it('shares its counts among its rules and with no other filter, and keeps them through edits', async () => {
    const pod = await startPod('a');
    const entries = (requests, ...paths) => [
      cluster('a', [pod]),
      route(paths.map(([prefix, name]) => rule({ a: 1 }, { prefix }, { filters: [named(name)] }))),
      routeFilter('one', { rateLimit: hourly(requests) }),
      routeFilter('two', { rateLimit: hourly(2) }),
    ];
    const gateway = await startGateway(entries(2, ['/a', 'one'], ['/b', 'one'], ['/c', 'two']));
    const send = async (path) => (await gateway.send(path)).status;
    expect([await send('/a'), await send('/b'), await send('/a'), await send('/c')]).to.eql([200, 200, 429, 200]);
    await gateway.load(entries(2, ['/', 'one']));
    expect(await statuses(gateway, 1)).to.eql([429]);
    await gateway.load(entries(3, ['/', 'one']));
    expect(await statuses(gateway, 2)).to.eql([200, 429]);
  });

  it('is explained without being spent', async () => {
    const gateway = await startGateway(limited(await startPod('a'), hourly(1)));
    const explained = async () => (await explainAt(gateway, { url: `http://127.0.0.1:${gateway.port}/` })).text();
    for (let round = 0; round < 2; round++) expect(await explained()).to.not.include('rate limit is exceeded');
    expect(await statuses(gateway, 1)).to.eql([200]);
    expect(await explained()).to.include('rate limit is exceeded');
  });
});

describe("a replica's rate limit tables", () => {
  const newRegistry = () => new RateLimitRegistry(false, 1, createLogger('silent'));
  const keyed = { rateLimit: hourly(1, { by: BY_TENANT }) };
  const setsOf = (table) => Math.floor(table.byteLength / SET_BYTES);

  it('are made for rate limits only, and last as long as their kind of key', () => {
    const registry = newRegistry();
    const edit = (filter) => registry.follow({ routeFilters: { a: filter } }).get('a');
    expect(edit({ maxRequestBodySize: 1 })).to.equal(undefined);
    expect(setsOf(edit({ rateLimit: hourly(1) }))).to.be.below(MIN_TABLE_SETS);
    expect(setsOf(edit(keyed))).to.equal(MAX_TABLE_SETS);
    expect(edit({ rateLimit: hourly(9, { by: { keyType: 'Path' } }) })).to.equal(undefined);
    expect(edit(null)).to.equal(null);
  });

  it('share a budget, whether they come together or one by one', () => {
    const names = Array.from({ length: 500 }, (_, index) => `f${index}`);
    const registry = newRegistry();
    const together = newRegistry().follow({ routeFilters: Object.fromEntries(names.map((name) => [name, keyed])) });
    const oneByOne = names.map((name) => registry.follow({ routeFilters: { [name]: keyed } }).get(name));
    for (const tables of [[...together.values()], oneByOne]) {
      const sets = tables.map(setsOf);
      expect(Math.min(...sets)).to.be.at.least(MIN_TABLE_SETS);
      const aboveLeast = sets.filter((count) => count > MIN_TABLE_SETS).reduce((sum, count) => sum + count);
      expect(aboveLeast * SET_BYTES).to.be.at.most(ALL_TABLES_BYTES);
    }
  });
});
