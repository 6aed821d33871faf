import { expect } from 'chai';
import { describe, it } from 'mocha';
import { dataPlaneState } from './dataplane-state.ts';
import { PLAN } from './testing/fixtures.ts';

const clusterIPs = ['10.0.0.9', 'fd00::9'];
const running = {
  deployment: { status: { availableReplicas: 1 } },
  service: { spec: { type: 'ClusterIP', clusterIPs } },
};
const state = (observed) => dataPlaneState(PLAN, { ...running, ...observed });
const loadBalancer = (ingress?) => ({
  service: { spec: { type: 'LoadBalancer', clusterIPs }, status: { loadBalancer: { ingress } } },
});

describe("a data plane's state", () => {
  it("has the Service's addresses once a pod is available", () => {
    expect(state({})).to.deep.equal({ addresses: clusterIPs.map((value) => ({ type: 'IPAddress', value })) });
    expect(state(loadBalancer([{ ip: '192.0.2.1' }, { hostname: 'lb.example' }]))).to.deep.equal({
      addresses: [
        { type: 'IPAddress', value: '192.0.2.1' },
        { type: 'Hostname', value: 'lb.example' },
      ],
    });
  });

  it('says how to reach a LoadBalancer that has no address, and how to do without', () => {
    const { addresses, pending } = state(loadBalancer());
    expect([addresses, pending.reason]).to.deep.equal([[], 'AddressNotAssigned']);
    expect(pending.message)
      .to.include('kubectl -n shop port-forward service/web-plimsoll 8080:80')
      .and.include('dataplane.service.type=ClusterIP');
  });

  it('claims no serving before a pod is available', () => {
    expect(state({ ...loadBalancer(), deployment: { status: {} } }).pending.reason).to.equal('Pending');
    expect(dataPlaneState(PLAN, {}).pending.reason).to.equal('Pending');
  });

  it('says what holds the pods up', () => {
    const conditions = [{ type: 'ReplicaFailure', status: 'True', message: 'exceeded quota' }];
    expect(state({ deployment: { status: { conditions } } }).pending.message).to.include('exceeded quota');
    expect(state({ deployment: { spec: { replicas: 0 } } }).pending.message).to.include('scaled to 0');
    expect(state({ obstacle: 'in the way' }).pending).to.deep.equal({ reason: 'NoResources', message: 'in the way' });
  });
});
