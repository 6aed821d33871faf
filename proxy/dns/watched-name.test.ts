import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { mock } from 'node:test';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { times } from '../testing/jar.ts';
import { cluster, fullUpdate } from '../testing/snapshots.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { inConfiguredFamilies } from '../transport/local-addresses.ts';
import { ExternalNames } from './external-names.ts';
import { FIRST_ANSWERS_MS, MAX_QUERIES, MAX_TTL_MS, MIN_TTL_MS, OTHER_FAMILY_RETRY_MS, RETRY_MS } from './limits.ts';
import { Lookup } from './lookup.ts';
import { startDns } from './testing/dns-server.ts';
import { WatchedName } from './watched-name.ts';

const settle = () => new Promise((resolve) => setImmediate(resolve));
const pass = (ms) => (mock.timers.tick(ms), settle());
const NONE = { addresses: [], ttlMs: Infinity };
const lasting = (ttlMs) => () => ({ addresses: ['127.0.0.1'], ttlMs });
const failing = () => Promise.reject(Object.assign(new Error(), { code: 'ETIMEOUT' }));

describe('the times of DNS queries', () => {
  afterEach(() => (mock.timers.reset(), teardown()));

  for (const [what, answerForA, family, waitMs] of [
    ['follow the TTL', lasting(7000), 4, 7000],
    ['have a least TTL', lasting(0), 4, MIN_TTL_MS],
    ['have a greatest TTL', lasting(86_400_000), 4, MAX_TTL_MS],
    ['are close after a failure', failing, 4, RETRY_MS],
    ['are close while there is no address', () => NONE, 4, RETRY_MS],
    ['are far apart for a family that the name lacks', lasting(60_000), 6, OTHER_FAMILY_RETRY_MS],
  ]) {
    it(`${what}, and end with the name's use`, async () => {
      mock.timers.enable({ apis: ['setTimeout'] });
      let count = 0;
      const ask = async (_name, asked) => ((count += Number(asked === family)), asked === 4 ? answerForA() : NONE);
      const watched = new WatchedName('a.test', { ask }, false, () => {});
      await settle();
      await pass(waitMs - 1);
      expect(count).to.equal(1);
      await pass(1);
      expect(count).to.equal(2);
      watched.stop();
      await pass(MAX_TTL_MS);
      expect(count).to.equal(2);
    });
  }

  it('bound the wait for the first answers', async () => {
    const { sources } = await startDns({ 'a.test': { holds: ['A', 'AAAA'] } });
    const names = new ExternalNames({ inCluster: false, sources });
    onTeardown(() => names.stop());
    mock.timers.enable({ apis: ['setTimeout'] });
    names.follow(fullUpdate([{ ...cluster('a', []), externalNames: [{ name: 'a.test', port: 80 }] }]));
    let isOver = false;
    void names.firstAnswers().then(() => (isOver = true));
    await pass(FIRST_ANSWERS_MS - 1);
    expect(isOver).to.equal(false);
    await pass(1);
    expect(isOver).to.equal(true);
  });
});

describe('a lookup', () => {
  afterEach(teardown);

  it('asks the hosts file first, and gives the least TTL of a chain of aliases', async () => {
    const hostsFile = join(mkdtempSync(join(tmpdir(), 'plimsoll-test-')), 'hosts');
    onTeardown(() => rmSync(join(hostsFile, '..'), { recursive: true }));
    writeFileSync(hostsFile, '# 192.0.2.9 a.test\r\n192.0.2.7\tother DB.test # a.test\r\n');
    const dns = await startDns({
      'a.test': { alias: 'b.test', ttl: 7 },
      'b.test': { addresses: ['192.0.2.1'], ttl: 60 },
    });
    const lookup = new Lookup({ ...dns.sources, hostsFile });
    expect((await lookup.ask('db.test', 4)).addresses).to.eql(['192.0.2.7']);
    expect((await lookup.ask('db.test', 6)).addresses).to.eql([]);
    expect(await lookup.ask('a.test', 4)).to.eql({ addresses: ['192.0.2.1'], ttlMs: 7000 });
    expect((await lookup.ask('a.test', 6)).addresses).to.eql([]);
    expect(dns.queries).to.eql(['A a.test', 'AAAA a.test']);
  });

  it('loses none of a burst of queries, beside some that get no answer', async () => {
    const [slow, quick] = [times(MAX_QUERIES, (n) => `slow-${n}.test`), times(1000, (n) => `quick-${n}.test`)];
    const zone = [
      ...slow.map((name) => [name, { holds: ['A'] }]),
      ...quick.map((name) => [name, { addresses: ['192.0.2.1'] }]),
    ];
    const lookup = new Lookup((await startDns(Object.fromEntries(zone))).sources);
    onTeardown(() => lookup.stop());
    for (const name of slow) lookup.ask(name, 4).catch(() => {});
    const answers = await Promise.all(quick.map((name) => lookup.ask(name, 4)));
    expect(answers.flatMap(({ addresses }) => addresses)).to.have.length(quick.length);
  });

  it('is narrowed to the IP families that the machine has an address in', () => {
    const both = ['192.0.2.1', '2001:db8::1'];
    const on = (...own) =>
      inConfiguredFamilies(both, { all: ['127.0.0.1', '::1', 'fe80::5', ...own].map((address) => ({ address })) });
    expect([on('10.0.0.5'), on('fd00::5'), on('10.0.0.5', 'fd00::5')]).to.eql([[both[0]], [both[1]], both]);
  });
});
