import { expect } from 'chai';
import { describe, it } from 'mocha';
import { SnapshotState } from './delta.ts';
import { digestOf } from './digest.ts';

const cluster = (name, address, more) => ({ name, endpoints: [{ name: address, address, port: 80 }], ...more });

function stateOf(...clusters) {
  const state = new SnapshotState();
  for (const each of clusters)
    state.apply({ version: String(Math.random()), full: false, delta: { backendClusters: { [each.name]: each } } });
  return state;
}

describe("a snapshot's digest", () => {
  const [a, b] = [cluster('ns/a:80', '10.0.0.1'), cluster('ns/b:80', '10.0.0.2')];

  it('depends on the content, and not on how it arrived', () => {
    const moved = cluster('ns/a:80', '10.0.0.3');
    expect(digestOf(stateOf(moved, b, structuredClone(a)))).to.equal(digestOf(stateOf(b, a)));
    expect(new Set([[a, b], [a], [moved, b], []].map((each) => digestOf(stateOf(...each)))).size).to.equal(4);
  });

  it('has external names, but not their addresses', () => {
    const resolved = (name, address) =>
      digestOf(stateOf(cluster('ns/a:80', address, { externalNames: [{ name, port: 80, addresses: [address] }] })));
    expect(resolved('a.example', '10.0.0.1'))
      .to.equal(resolved('a.example', '10.0.0.2'))
      .and.not.equal(resolved('b.example', '10.0.0.1'));
  });
});
