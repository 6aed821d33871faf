import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { Sandbox } from '../cli/testing/sandbox.ts';
import { eventually } from './support/eventually.ts';
import { send } from './support/http.ts';
import { deleteNamespace, replacePods } from './support/kubectl.ts';
import { ensureRelease } from './support/release.ts';
import { Shop } from './support/shop.ts';

describe('plimsoll dashboard, in a cluster', () => {
  const shop = new Shop('dashboard');
  const gateway = `${shop.namespace}/edge`;
  let box;
  before(async () => {
    box = new Sandbox();
    await ensureRelease();
    await shop.open();
  });
  after(() => Promise.all([box.close(), deleteNamespace(shop.namespace)]));

  it("sums the replicas, and keeps the old ones' failures through a rollout", async () => {
    const dashboard = box.plimsoll(['dashboard', '--gateway', gateway, '--port', '0']);
    await dashboard.until(() => dashboard.stdout.includes('\n'));
    const origin = /http:\S+/.exec(dashboard.stdout)[0];
    const overview = async () => (await fetch(`${origin}overview?window=300`)).json();
    const rows = async () =>
      (await overview()).replicas.pods.map(({ name, state, traffic, differences }) => [
        name,
        state,
        traffic?.errors,
        differences,
      ]);
    const names = async () => (await shop.proxies()).map(({ name }) => name).toSorted();

    const old = await names();
    await eventually(async () => expect((await rows()).map(([, state]) => state)).to.eql(['serving', 'serving']));
    const earlier = (await rows()).map(([, , errors]) => errors);
    // No page is open from here on, until the old pods have gone.
    for (const url of await shop.urls()) await send(url, { headers: { 'x-echo-status': '507' } });
    await replacePods(shop.namespace, 'edge-plimsoll');

    const current = await names();
    await eventually(async () =>
      expect(await rows()).to.eql([
        ...current.map((name) => [name, 'serving', 0, []]),
        ...old.map((name, index) => [name, 'gone', earlier[index] + 1, []]),
      ]),
    );
    const { failures, replicas } = await overview();
    expect(failures.filter(({ status }) => status === 507).map(({ replica }) => replica)).to.have.members(old);
    expect(replicas.gaps).to.eql([]);
    expect(
      (await box.plimsoll(['explain', 'http://shop.example/orders', '--gateway', gateway]).ended).stdout,
    ).to.include('2 of 2 answered, and they agree');
    dashboard.child.kill();
    expect(await dashboard.ended).to.include({ code: 0, stderr: '' });
  });
});
