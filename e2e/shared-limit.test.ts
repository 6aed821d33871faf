import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { operatorWritesSince } from './support/audit-log.ts';
import { tellEcho } from './support/echo.ts';
import { eventually } from './support/eventually.ts';
import { Client, send } from './support/http.ts';
import { apply, deleteNamespace, get, kubectl, podsOf, type Pod } from './support/kubectl.ts';
import { operatorRoles, signalOperator } from './support/operator.ts';
import { ensureRelease } from './support/release.ts';
import { Shop } from './support/shop.ts';

const LIMIT = 20;
const STORE = 'edge-plimsoll-shares';

describe('a limit with scope: Gateway', () => {
  const shop = new Shop('shared-limit');
  const loads = new Map<string, () => Promise<unknown>>();
  let backend: Pod;

  const total = (values: number[]) => values.reduce((sum, value) => sum + value, 0);

  async function shareOf({ ip }: Pod) {
    const { body } = await send(`http://${ip}:19090/metrics`, { timeoutMs: 5000 });
    return Number(/^plimsoll_requests_in_flight_limit\{.*\/orders"\} (.+)$/m.exec(body)?.[1]);
  }

  /** Waits until this many proxies run, and hold the whole limit between them. */
  function sharedBy(count: number, least = 1) {
    return eventually(async () => {
      const proxies = await shop.proxies();
      const shares = await Promise.all(proxies.map(shareOf));
      expect(shares).to.have.length(count);
      expect(total(shares), String(shares)).to.equal(LIMIT);
      expect(Math.min(...shares), String(shares)).to.be.at.least(least);
      return proxies;
    });
  }

  /** Offers a proxy more than the whole limit, straight at its pod, until `stopLoad`. */
  function load({ name, ip }: Pod) {
    if (loads.has(name)) return;
    let running = true;
    const clients = Array.from({ length: LIMIT + 2 }, async () => {
      const client = new Client();
      while (running) {
        const reply = await client
          .send(`http://${ip}/orders`, { headers: { 'x-echo-delay-ms': '400' }, timeoutMs: 5000 })
          .catch(() => {});
        if (reply?.status !== 200) await sleep(150);
      }
      client.close();
    });
    loads.set(name, () => {
      running = false;
      return Promise.all(clients);
    });
  }

  async function stopLoad() {
    await Promise.all([...loads.values()].map((stop) => stop()));
    loads.clear();
  }

  /** Each new proxy gets load as soon as it runs. Resolves once the limit is divided fairly and used in full. */
  async function scaleUnderLoad(count: number) {
    await kubectl('scale', '-n', shop.namespace, 'deployment/edge-plimsoll', `--replicas=${count}`);
    await eventually(async () => {
      const proxies = await shop.proxies();
      proxies.forEach(load);
      expect(proxies).to.have.length(count);
    });
    const remaining = await sharedBy(count, Math.floor(LIMIT / count));
    for (const [pod, stop] of loads) if (!remaining.some(({ name }) => name === pod)) void stop();
    await eventually(async () => expect((await tellEcho(backend, 'stats')).inFlight).to.be.at.least(LIMIT), {
      intervalMs: 30,
    });
  }

  before(async () => {
    await ensureRelease();
    await shop.open();
    [backend] = (await podsOf(shop.namespace, 'orders')) as [Pod];
    // The operator leaves the number of replicas to whoever has an autoscaler on them. This one never acts.
    const disabled = { selectPolicy: 'Disabled' };
    const autoscaler = {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { namespace: shop.namespace, name: 'by-hand' },
      spec: {
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'edge-plimsoll' },
        minReplicas: 1,
        maxReplicas: 3,
        behavior: { scaleUp: disabled, scaleDown: disabled },
      },
    };
    const circuitBreaker = { maxInflightRequests: LIMIT, scope: 'Gateway' };
    await apply([autoscaler, shop.policy('limit', 'orders', { circuitBreaker })]);
    await sharedBy(2);
    await tellEcho(backend, 'reset');
  });
  after(async () => {
    await stopLoad();
    await deleteNamespace(shop.namespace);
  });

  it('is never passed while replicas go from 1 to 3', async () => {
    await scaleUnderLoad(1);
    await scaleUnderLoad(3);
    expect((await tellEcho(backend, 'stats')).peak).to.equal(LIMIT);
  });

  it('writes nothing when idle, and gives the one busy replica of three 80%', async () => {
    await stopLoad();
    const [busy] = (await sharedBy(3)) as [Pod];
    await sleep(2000);
    const idleSince = new Date();
    await sleep(2000);
    expect((await operatorWritesSince(idleSince)).filter(({ name }) => name === STORE)).to.deep.equal([]);
    expect(await shareOf(busy)).to.be.below(0.8 * LIMIT);

    await tellEcho(backend, 'reset');
    // `allocator.test.ts` holds this to its 2 s, on a clock of its own.
    load(busy);
    await eventually(async () => expect((await tellEcho(backend, 'stats')).peak).to.be.at.least(0.8 * LIMIT), {
      intervalMs: 30,
    });
  });

  it('is never passed while the leader is killed and replicas go to 2', async () => {
    const { leader } = await operatorRoles();
    (await shop.proxies()).forEach(load);
    await signalOperator(leader, 'SIGKILL');
    await scaleUnderLoad(2);
    expect((await tellEcho(backend, 'stats')).peak).to.equal(LIMIT);
    const { data } = await get('-n', shop.namespace, `configmap/${STORE}`);
    expect(Object.keys(JSON.parse(data['shares.v1.json']))).to.have.length(2);
  });

  it('leaves nothing behind its Gateway', async () => {
    await stopLoad();
    await kubectl('delete', '-n', shop.namespace, 'gateway/edge');
    await eventually(async () =>
      expect(await kubectl('get', '-n', shop.namespace, `configmap/${STORE}`, '--ignore-not-found')).to.equal(''),
    );
  });
});
