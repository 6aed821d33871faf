import { expect } from 'chai';
import { describe, it } from 'mocha';
import { ApiError } from '../kube/connection.ts';
import { freeClusterIp } from './cluster-ip.ts';
import { ownerReference } from './ownership.ts';

const plan = {
  namespace: 'shop',
  name: 'edge',
  uid: 'u',
  address: '10.96.0.9',
  ports: [],
  labels: {},
  annotations: {},
};

/** What is said, and which Services are left. */
async function attempt({ clusterIP = '10.96.0.1', owner = plan, taken = false }) {
  const metadata = { name: 'edge-plimsoll', ownerReferences: [ownerReference(owner)] };
  const services = new Map([[metadata.name, { metadata, spec: { clusterIP } }]]);
  const client = {
    get: (_, { name }) => services.get(name),
    delete: (_, { name }) => services.delete(name),
    create(_, service) {
      if (taken) throw new ApiError(422, 'already allocated');
      services.set(service.metadata.name, service);
    },
  };
  return { refusal: await freeClusterIp(client, plan), left: [...services.keys()] };
}

describe('moving a Service to a requested cluster IP', () => {
  it('removes the Service once the address has proved free', async () => {
    expect(await attempt({})).to.eql({ refusal: undefined, left: [] });
  });

  it('keeps the Service when the address is refused', async () => {
    const { refusal, left } = await attempt({ taken: true });
    expect(refusal).to.include('already allocated');
    expect(left).to.eql(['edge-plimsoll']);
  });

  it("leaves one that has the address, or is another's", async () => {
    for (const given of [{ clusterIP: plan.address }, { owner: { ...plan, name: 'other', uid: 'v' } }]) {
      expect((await attempt(given)).left).to.eql(['edge-plimsoll']);
    }
  });
});
