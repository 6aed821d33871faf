import { expect } from 'chai';
import { describe, it } from 'mocha';
import { Secret } from '../../snapshot/secret.ts';
import { SessionKey } from './token.ts';

const key = new SessionKey(new Secret('0123456789abcdef'.repeat(4)));
const session = { endpointId: '00112233445566778899', createdAt: 1_800_000_000_000, freshUntil: 1_800_000_060_000 };
const TOKEN = 'AcdE-YI4o2jUE6Q2-9tN5g3RfIYBoxhdOmDqUrOn4jzbrD2dUGa0Nytb';

describe('the session token', () => {
  it('is written and read as every release must', () => {
    expect(key.seal(session, 'shop/orders')).to.equal(TOKEN);
    expect(key.open(TOKEN, 'shop/orders')).to.eql(session);
  });

  it('does not open for another Service or under another key', () => {
    expect(key.open(TOKEN, 'shop/order')).to.equal(undefined);
    expect(new SessionKey(new Secret('x'.repeat(64))).open(TOKEN, 'shop/orders')).to.equal(undefined);
  });

  it('does not open with any character changed, added or missing', () => {
    for (let at = 0; at < TOKEN.length; at++) {
      for (const text of ['', 'A', 'B', '+', '/', '=', ' ', 'é', `${TOKEN[at]}A`]) {
        const forged = TOKEN.slice(0, at) + text + TOKEN.slice(at + 1);
        if (forged !== TOKEN) expect(key.open(forged, 'shop/orders'), forged).to.equal(undefined);
      }
    }
  });

  it('does not show which pod it names, nor that two clients share one', () => {
    const [one, two] = [0, 1].map((n) =>
      Buffer.from(key.seal({ ...session, createdAt: n }, 's'), 'base64url').toString('hex'),
    );
    expect(one).not.to.include(session.endpointId.slice(0, 8));
    expect(two).not.to.include(one.slice(8, 16));
  });
});
