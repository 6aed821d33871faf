import { expect } from 'chai';
import { describe, it } from 'mocha';
import { normalisePolicy } from './policy.ts';

const targetRefs = [{ kind: 'Service', name: 'orders' }];
const features = (spec) => normalisePolicy({ targetRefs, ...spec }).features;

describe('normalisePolicy', () => {
  it('reads both spellings alike', () => {
    const cookie = { lifetimeType: 'Permanent' };
    const expected = { session_persistence: { type: 'Cookie', absoluteTimeout: '1h', cookie } };
    expect(features({ sessionPersistence: { absoluteTimeout: '1h', cookieConfig: cookie } })).to.eql(expected);
    expect(features({ session_persistence: { absoluteTimeout: '1h', cookie } })).to.eql(expected);
  });

  it('fills in the defaults of the features that are set, and adds no other', () => {
    expect(features({})).to.eql({});
    expect(features({ session_persistence: {}, loadBalancing: {} })).to.eql({
      session_persistence: { type: 'Cookie', cookie: { lifetimeType: 'Session' } },
      loadBalancing: { type: 'RoundRobin' },
    });
  });

  it('drops hash settings that the policy ignores', () => {
    const consistentHash = { keyType: 'SourceIP', headerName: 'a' };
    expect(features({ loadBalancing: { type: 'Random', consistentHash } }).loadBalancing).to.eql({ type: 'Random' });
    expect(features({ loadBalancing: { type: 'ConsistentHash', consistentHash } }).loadBalancing).to.eql({
      type: 'ConsistentHash',
      consistentHash: { keyType: 'SourceIP' },
    });
  });

  it('lists each Service once, in order', () => {
    const refs = [{ kind: 'Service', name: 'b' }, { kind: 'Pod', name: 'c' }, ...targetRefs, ...targetRefs];
    expect(normalisePolicy({ targetRefs: refs }).targets).to.eql(['b', 'orders']);
  });
});
