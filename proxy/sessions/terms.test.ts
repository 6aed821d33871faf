import { expect } from 'chai';
import { describe, it } from 'mocha';
import { Jar, times } from '../testing/jar.ts';
import { KEY, Replica } from '../testing/replica.ts';
import { cluster, pods, route, rule, sticky } from '../testing/snapshots.ts';

const SECOND = 1000;
const service = (fields) => [route(rule({ a: 1 })), cluster('a', pods('a', 3), sticky(fields))];

function begin(fields) {
  const [replica, jar] = [new Replica(service(fields)), new Jar()];
  const first = replica.send({ jar });
  const after = (ms, options) => {
    replica.now += ms;
    const outcome = replica.send({ jar, ...options });
    return { ...outcome, alive: outcome.affinity.honoured !== undefined };
  };
  return { replica, jar, first, after };
}

describe("a session's cookie", () => {
  it('has a stable default name, safe attributes and no expiry', () => {
    const [line] = begin({ absoluteTimeout: '1h' }).first.cookies;
    expect(line).to.match(/^plimsoll-09ac74bb56f1=[\w-]{56}; Path=\/; HttpOnly; SameSite=Lax$/);
  });

  it('is Secure behind a trusted proxy that the client reached by HTTPS, and on no one else’s word', () => {
    const request = { from: '10.0.0.1', headers: { 'x-forwarded-proto': 'https' } };
    const replica = new Replica(service());
    expect(replica.send({ ...request, trusted: ['10.0.0.1'] }).cookies[0]).to.match(/; Secure$/);
    expect(replica.send(request).cookies[0]).not.to.include('Secure');
  });

  it('has what is left of absoluteTimeout as Max-Age when Permanent', () => {
    const { first, after } = begin({
      absoluteTimeout: '100s',
      idleTimeout: '50s',
      cookie: { lifetimeType: 'Permanent' },
    });
    expect(first.cookies[0]).to.include('; Max-Age=100;');
    expect(after(40 * SECOND).cookies[0]).to.include('; Max-Age=60;');
  });

  it('is issued once when nothing slides', () => {
    const { after } = begin({});
    expect(after(400 * 86_400 * SECOND)).to.deep.include({ alive: true, cookies: [] });
  });

  it('ends at absoluteTimeout however busy, and gives way to a new session', () => {
    const { after } = begin({ absoluteTimeout: '60s', idleTimeout: '5s' });
    expect(times(59, () => after(SECOND).alive)).not.to.include(false);
    expect(after(SECOND - 1).alive).to.equal(true);
    const ended = after(1);
    expect(ended.alive).to.equal(false);
    expect(after(1)).to.include({ alive: true, pod: ended.pod });
  });

  it('outlasts idleTimeout after any request, and by no more than a tenth', () => {
    for (const lastRequest of [0, 1, 9999, 10_000, 10_001, 99_000]) {
      const aliveAfter = (silence) => {
        const { after } = begin({ idleTimeout: '100s' });
        after(lastRequest);
        return after(silence).alive;
      };
      expect([aliveAfter(100_000), aliveAfter(110_001)], `last request at ${lastRequest}`).to.eql([true, false]);
    }
  });

  it('slides by re-issuing now and then, not on every response', () => {
    const { after } = begin({ idleTimeout: '100s' });
    const outcomes = times(330, () => after(SECOND));
    expect(outcomes.every(({ alive }) => alive)).to.equal(true);
    expect(outcomes.flatMap(({ cookies }) => cookies)).to.have.length(30);
  });

  it('does not end a busy session when idleTimeout is added or shortened', () => {
    for (const before of [{}, { idleTimeout: '10h' }]) {
      const { replica, after } = begin(before);
      after(1800 * SECOND);
      replica.load(service({ idleTimeout: '10s' }));
      expect(after(SECOND).alive).to.equal(true);
      expect(after(12 * SECOND).alive).to.equal(false);
    }
  });

  it('is found among malformed neighbours and other cookies of its name', () => {
    const { jar, after } = begin({ sessionName: 's' });
    const cookie = `junk; ="; xs=1; s=stale;s=${jar.cookies.get('s')} ; a="b`;
    expect(after(0, { headers: { cookie } }).alive).to.equal(true);
    expect(after(0, { headers: { cookie: `x${jar.headers.cookie}; y=${jar.headers.cookie}` } }).alive).to.equal(false);
  });

  it('survives a change of key while replicas hold different lists', () => {
    const { jar, first } = begin({});
    const next = 'b'.repeat(64);
    const visit = (keys) => new Replica(service({}), { keys }).send({ jar });
    expect(visit(`${KEY}\n${next}`).cookies).to.have.length(1);
    for (const keys of [KEY, next, `${next}\n${KEY}`]) {
      const { affinity, cookies } = visit(keys);
      expect([affinity.honoured.endpoint.name, cookies]).to.eql([`ns/${first.pod}`, []]);
    }
  });
});
