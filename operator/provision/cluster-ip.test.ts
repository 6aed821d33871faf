import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { KubeClient } from '../kube/client.ts';
import { FakeApiServer } from '../testing/api-server.ts';
import { freeClusterIp } from './cluster-ip.ts';
import { ownerReference } from './ownership.ts';
import { PLAN } from './testing/fixtures.ts';

const plan = { ...PLAN, address: '10.96.0.9' };
const TRIAL = `plimsoll-trial-${plan.uid}`;

function service(name, clusterIP, owner = plan) {
  const metadata = { namespace: 'shop', name, ownerReferences: [ownerReference(owner)] };
  return { metadata, spec: { clusterIP, clusterIPs: [clusterIP] } };
}

describe('moving a Service to a requested cluster IP', () => {
  let api: FakeApiServer;
  let client;

  beforeEach(async () => {
    api = await FakeApiServer.start();
    client = new KubeClient(api.connect());
    api.put('services', service('web-plimsoll', '10.96.0.1'));
  });
  afterEach(() => api.stop());

  const attempt = (seen = api.all('services')) =>
    freeClusterIp(client, plan, service('web-plimsoll', plan.address), new Map(seen));
  const writes = () => api.writes.map(({ verb, name, body }) => `${verb} ${name ?? body.metadata.name}`);

  it('removes the Service once the address has proved free', async () => {
    expect(await attempt()).to.equal(undefined);
    expect(writes()).to.eql([`create ${TRIAL}`, `delete ${TRIAL}`, 'delete web-plimsoll']);
  });

  it('writes nothing while another Service has the address, and goes on as soon as that is gone', async () => {
    api.put('services', service('other', plan.address));
    const seen = new Map(api.all('services'));
    expect([await attempt(), writes()]).to.eql(['Service shop/other has it', []]);
    api.delete('services', 'shop/other');
    expect(await attempt(seen)).to.equal(undefined);
  });

  it('writes nothing if the new Service would be refused', async () => {
    api.intercept = ({ verb, body }) => verb === 'create' && body.metadata.name === 'web-plimsoll' && 422;
    expect([await attempt(), writes()]).to.eql(['refused with 422', []]);
  });

  it('keeps the Service if the trial is refused', async () => {
    api.intercept = ({ verb, body }) => verb === 'create' && body.metadata.name === TRIAL && 422;
    expect([await attempt(), writes()]).to.eql(['refused with 422', [`create ${TRIAL}`]]);
  });

  it('takes the address from a trial that was left behind', async () => {
    api.put('services', service(TRIAL, plan.address));
    expect([await attempt(), api.all('services').size]).to.eql([undefined, 0]);
  });

  it("leaves one that has the address, or is another's", async () => {
    for (const [address, owner] of [[plan.address], ['10.96.0.1', { ...plan, name: 'other', uid: 'v' }]]) {
      api.put('services', service('web-plimsoll', address, owner));
      expect([await attempt(), writes()]).to.eql([undefined, []]);
    }
  });
});
