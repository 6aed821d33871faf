import { expect } from 'chai';
import { describe, it } from 'mocha';
import { policyPrecedes } from './precedence.ts';

describe('policyPrecedes', () => {
  it('orders by age, then name, then namespace, with an unknown age last', () => {
    const ordered = [
      { creationTimestamp: '2026-01-01T01:00:00+02:00', name: 'z', namespace: 'z' },
      { creationTimestamp: '2026-01-01T00:00:00Z', name: 'a', namespace: 'y' },
      { creationTimestamp: '2026-01-01T00:00:00Z', name: 'a', namespace: 'z' },
      { creationTimestamp: '2026-01-01T00:00:00Z', name: 'a-b', namespace: 'a' },
      { name: 'a', namespace: 'a' },
      { name: 'b', namespace: 'a' },
    ];
    for (const [i, a] of ordered.entries()) {
      for (const [j, b] of ordered.entries()) expect(policyPrecedes(a, b), `${i} before ${j}`).to.equal(i < j);
    }
  });
});
