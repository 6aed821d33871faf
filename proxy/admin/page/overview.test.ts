import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { DOWN, EJECTED, FAILING_CHECKS, SUSPECT } from '../../balancing/shared-counters.ts';
import { cluster, draining, hashBy, limit, pods, route, rule } from '../../testing/snapshots.ts';
import { teardown } from '../../testing/teardown.ts';
import { Overviews } from './overviews.ts';
import { reportOf } from './report.ts';
import { QUERY, watch } from './testing/watch.ts';

const column = (overview, field) => overview.services[0].ports[0].endpoints.map((endpoint) => endpoint[field]);
const health = (overview) => column(overview, 'health').map(({ text }) => text);
const names = ({ services }) => services.map(({ name }) => name);

describe('the overview', () => {
  afterEach(teardown);

  it('keeps errors as trouble for a minute, and counts them for five', () => {
    const { serve, read, replica } = watch([
      route(rule({ b: 1 })),
      ...['a', 'b'].map((name) => cluster(name, pods(name, 1))),
    ]);
    expect(read().verdict).to.eql({ text: 'No requests', tone: undefined });
    serve();
    expect(read().verdict).to.eql({ text: '1 request, none failed', tone: 'good' });
    serve({ status: 503 });
    replica.now += 59_000;
    expect(read().verdict).to.eql({ text: '1 of 2 requests failed', tone: 'bad' });
    expect(read().services[0]).to.deep.include({ name: 'ns/b', troubles: [{ text: '50% failed', tone: 'bad' }] });
    expect(read({ windowMs: 15_000 }).verdict.text).to.equal('No requests');
    replica.now += 1000;
    expect(read().verdict).to.eql({ text: '1 of 2 requests failed, none in the last minute', tone: undefined });
    expect([read().totals.troubled, names(read())]).to.eql([0, ['ns/b', 'ns/a']]);
    expect(read().traffic.columns).to.have.length(60);
    expect(read().traffic.columns.at(-13)).to.eql([2, 1]);
    replica.now += 240_000;
    expect([read().errors, read().failures, names(read())]).to.eql([[], [], ['ns/a', 'ns/b']]);
  });

  it('calls a pod healthy only on evidence', () => {
    const { serve, read, replica } = watch([route(rule({ a: 1 })), cluster('a', pods('a', 3))]);
    serve();
    serve({ status: 500 });
    expect(health(read())).to.eql(['Healthy', '100% failing', 'Idle']);
    expect(column(read({ filter: 'healthy' }), 'name')).to.eql(['ns/a-0']);
    expect(column(read({ filter: 'unhealthy' }), 'name')).to.eql(['ns/a-1']);
    replica.now += 15_000;
    expect(health(read())).to.eql(['Idle', 'Idle', 'Idle']);
  });

  it('filters by a cause as it is shown, and by health whatever the path of the check', () => {
    const checked = cluster('a', pods('a', 2), { healthCheck: { path: '/-/healthy' } });
    const { serve, read } = watch([route(rule({ a: 1 })), checked, cluster('b', pods('b', 1))]);
    serve();
    serve({ status: 500 });
    expect(names(read({ filter: 'own answer' }))).to.eql(['ns/a']);
    expect(column(read({ filter: 'healthy' }), 'name')).to.eql(['ns/a-0']);
  });

  it('shows clients that wait for a pod which never answers, and then give up', () => {
    const { begin, read, replica } = watch([route(rule({ a: 1 })), cluster('a', pods('a', 1))]);
    const [waiting, streaming] = [begin(), begin()];
    streaming.record.onStatus(200);
    replica.now += 4999;
    expect(read().totals.troubled).to.equal(0);
    replica.now += 1;
    const trouble = { text: '1 waiting over 5 s', tone: 'warn' };
    expect([read().verdict, ...read().services[0].troubles, ...column(read(), 'health')]).to.eql([
      trouble,
      trouble,
      trouble,
    ]);
    waiting.end({ status: 499 });
    expect(read().verdict).to.eql({ text: '1 of 1 request failed', tone: 'warn' });
    expect(health(read())).to.eql(['In use']);
  });

  it('gives latency as the bucket of each quantile', () => {
    const { serve, read } = watch([route(rule({ a: 1 })), cluster('a', pods('a', 1))]);
    for (let ms = 1; ms <= 100; ms++) serve({ ms: ms > 98 ? 1100 : ms });
    expect(read().traffic).to.include({ p50Ms: 50, p99Ms: 1200 });
    expect(column(read(), 'traffic')[0]).to.include({ p50Ms: 50, p99Ms: 1200 });
  });

  it('keeps the errors of a pod and of a Service that have been removed', () => {
    const site = (endpoints) => [route(rule({ a: 1 })), cluster('a', endpoints)];
    const { serve, read, load } = watch(site(pods('a', 3)));
    for (const status of [200, 200, 502]) serve({ status });
    load(site(pods('a', 1)));
    expect([column(read(), 'name'), health(read())]).to.eql([
      ['ns/a-0', 'ns/a-2'],
      ['Healthy', 'Removed'],
    ]);
    expect(read().services[0].ports[0]).to.include({ size: 1, requests: 3 });
    load([]);
    expect(read().errors[0]).to.include({ place: 'ns/a', isService: false, status: 502, count: 1, requests: 3 });
  });

  it("does not count a removed pod's requests as having left the zone", () => {
    const site = (prefix) => {
      const endpoints = pods(prefix, 2).map((pod, n) => ({ ...pod, zone: ['west', 'east'][n] }));
      return [route(rule({ a: 1 })), { ...cluster('a', endpoints), prefersSameZone: true }];
    };
    const { serve, load, reading } = watch(site('old'));
    for (let sent = 0; sent < 8; sent++) {
      if (sent === 6) load(site('new'));
      serve();
    }
    const [port] = reportOf(reading({ zone: 'west' }), QUERY.windowMs).services[0].ports;
    expect(port.zone).to.eql({ name: 'west', endpoints: 1, share: 0.5 });
  });

  it('lets no flood hide another error', () => {
    const services = Array.from({ length: 100 }, (_, n) => `s${n}`);
    const { serve, read } = watch([
      route(services.map((name) => rule({ [name]: 1 }, { prefix: `/${name}` }))),
      ...services.map((name) => cluster(name, pods(name, 1))),
    ]);
    serve({ target: '/s7', status: 500 });
    for (let round = 0; round < 20; round++) {
      for (const name of services) serve({ target: `/${name}`, status: 503 });
      read();
    }
    const { errors, failures } = read();
    expect(errors.map(({ status, place, count }) => `${status} ${place} ${count}`)).to.have.members([
      '503 97 others 1940',
      ...[0, 1, 2].map((n) => `503 ns/s${n} 20`),
      '500 ns/s7 1',
    ]);
    expect(failures.map(({ status }) => status)).to.eql([...Array(15).fill(503), 500]);
  });

  it('keeps apart the traffic of one pod behind two ports', () => {
    const endpoints = pods('a', 1);
    const { serve, read } = watch([
      route(rule({ a: 1 })),
      ...[80, 81].map((port) => cluster('a', endpoints, {}, { port })),
    ]);
    serve();
    expect(read().services[0].ports.map(({ requests }) => requests)).to.eql([1, 0]);
  });

  it('gives a Service one breaker over its ports: its own, the default, or a share', () => {
    const shared = { circuitBreaker: { maxInflightRequests: 90, scope: 'Gateway' } };
    const ports = [80, 81].map((port) => cluster('a', pods('a', 1), {}, { port }));
    const { replica, read } = watch([...ports, cluster('b', pods('b', 1), shared), cluster('c', [], limit(3))], 7);
    expect(read().services.map(({ warnings }) => warnings)).to.eql([
      ['No share of the limit'],
      ['No ready endpoint'],
      [],
    ]);
    replica.counters.setShare(replica.slots.serviceSlot('ns/b'), 30);
    const rows = read().services.map(({ name, breaker, ports }) => [
      name,
      breaker.limit,
      breaker.gatewayLimit,
      ports.length,
    ]);
    expect(rows).to.eql([
      ['ns/c', 3, undefined, 1],
      ['ns/a', 7, undefined, 2],
      ['ns/b', 30, 90, 1],
    ]);
  });

  it('names each cause of ill health', () => {
    const { replica, read } = watch([cluster('a', pods('a', 1)), cluster('b', pods('b', 4))]);
    [DOWN, SUSPECT, EJECTED | FAILING_CHECKS].forEach((flags, index) => replica.setHealth(`b-${index}`, flags));
    expect(read().services[0].warnings).to.eql(['3 of 4 unhealthy']);
    expect(health(read())).to.eql(['Unreachable', 'Connect timed out', 'Ejected for failures, Failing checks', 'Idle']);
    expect(column(read({ filter: 'unhealthy' }), 'name')).to.have.length(3);
  });

  it('holds a paused reading while others read on', async () => {
    const { serve, reading: take } = watch([route(rule({ a: 1 })), cluster('a', pods('a', 1))]);
    const overviews = new Overviews(async () => take());
    const { reading } = await overviews.read(QUERY);
    await overviews.read({ ...QUERY, reading });
    serve();
    for (let other = 0; other < 10; other++) await overviews.read(QUERY);
    expect((await overviews.read({ ...QUERY, reading })).traffic.requests).to.equal(0);
    expect((await overviews.read({ ...QUERY, reading: 'forgotten' })).traffic.requests).to.equal(1);
  });

  it('gives each pod the share of the ring that keys really find, as pods fail', () => {
    const endpoints = pods('a', 4).map((pod, index) => (index === 3 ? draining(pod) : pod));
    const { replica, read } = watch([route(rule({ a: 1 })), cluster('a', endpoints, hashBy('Header', 'x-key'))]);
    for (const failing of ['none', 'a-0', 'a-1', 'a-2', 'a-3']) {
      replica.setHealth(failing, DOWN);
      const owners = Array.from({ length: 2000 }, (_, key) => replica.send({ headers: { 'x-key': `${key}` } }).pod);
      column(read(), 'ringShare').forEach((share, index) => {
        expect(share).to.be.closeTo(owners.filter((pod) => pod === `a-${index}`).length / owners.length, 0.04);
      });
    }
  });

  it('says which Services are on one ring', () => {
    const keys = { a: 'x-key', b: 'X-Key', c: 'x-other', d: 'x-key' };
    const clusters = Object.entries(keys).map(([name, key]) => cluster(name, pods(name, 1), hashBy('Header', key)));
    const { read } = watch([route(rule({ a: 1, b: 1, c: 1, d: 0 })), ...clusters]);
    expect(read().services.map(({ ports }) => ports[0].ringSharedWith)).to.eql([
      ['ns/b:80'],
      ['ns/a:80'],
      undefined,
      undefined,
    ]);
  });

  it('pages and filters 1,000 Services', () => {
    const { read } = watch(Array.from({ length: 1000 }, (_, n) => cluster(`s${1000 + n}`, pods(`p${1000 + n}`, 2))));
    expect(read()).to.include({ matching: 1000, pages: 20 });
    expect(names(read({ page: 99 })))
      .to.have.length(50)
      .and.include('ns/s1999');
    expect(names(read({ filter: ' S1777 roundrobin' }))).to.eql(['ns/s1777']);
    expect(column(read({ filter: 's1777 0.1:1001' }), 'name')).to.eql(['ns/p1777-1']);
    expect(names(read({ keep: ['ns/s1777'] })))
      .to.have.length(50)
      .and.include('ns/s1777');
    expect(read({ filter: '.*' })).to.include({ matching: 0, pages: 1 });
  });

  it('folds 1,000 pods, but shows the unhealthy and the overloaded', () => {
    const { replica, read } = watch([route(rule({ a: 1 })), cluster('a', pods('a', 1000), hashBy('Header', 'x-key'))]);
    replica.setHealth('a-900', DOWN);
    const [hot] = Array.from({ length: 10 }, () => replica.begin());
    expect(column(read(), 'name')).to.have.length(10);
    expect(column(read(), 'name').slice(0, 3)).to.eql(['ns/a-900', `ns/${hot.pod}`, 'ns/a-0']);
    expect(column(read({ keep: ['ns/a-500'] }), 'name')).to.include('ns/a-500');
    expect(column(read({ open: ['ns/a:80'] }), 'name')).to.have.length(1000);
    expect(column(read({ filter: 'a-777' }), 'ringShare')).to.eql([1 / 999]);
  });
});
