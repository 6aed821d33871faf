import { createHash } from 'node:crypto';
import { expect } from 'chai';
import { describe, it } from 'mocha';
import { TokenCache } from './token-cache.ts';

const tokenOf = (credentials, filterId = 1) => ({ credentials, filterId, keySetId: 1, expiresAt: 0, headers: [] });
const numbered = (index) => 'x'.repeat(1000) + createHash('sha1').update(`${index}`).digest('hex');

describe('the token cache', () => {
  it('gives only the very token, and only to the filter that verified it', () => {
    const cache = new TokenCache(100_000);
    cache.add(tokenOf(`a${numbered(0)}`));
    expect(cache.get(`a${numbered(0)}`, 1)).to.eql(tokenOf(`a${numbered(0)}`));
    expect([cache.get(`b${numbered(0)}`, 1), cache.get(`a${numbered(0)}`, 2), cache.get('', 1)]).to.eql(
      Array.from({ length: 3 }),
    );
  });

  it('stays within its bytes, and keeps a token that is in use', () => {
    const cache = new TokenCache(100_000);
    const all = Array.from({ length: 2000 }, (_, index) => numbered(index));
    for (const credentials of all) {
      cache.add(tokenOf(credentials));
      expect(cache.get(all[0], 1)).not.to.equal(undefined);
    }
    expect(all.toReversed().filter((credentials) => cache.get(credentials, 1)).length).to.be.within(30, 100);
  });
});
