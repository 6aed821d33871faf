import { expect } from 'chai';
import { before, describe, it } from 'mocha';
import { trusts } from './credentials.ts';
import { issueCredentials } from './issue.ts';
import { advance, bundleOf, isDueForRenewal, readRotation, rotationData } from './rotation.ts';
import { DAY_MS, HOSTNAME } from './testing/cluster.ts';

const now = Date.parse('2030-01-01T00:00:00Z');
const waiting = { now, delayMs: 600_000, delivered: false };
const delivered = { ...waiting, delivered: true };

describe('a rotation', () => {
  let old, fresh, third;
  before(async () => ([old, fresh, third] = await Promise.all([1, 2, 3].map(() => issueCredentials(HOSTNAME, now)))));

  it('trusts a new CA, then serves its certificate, then drops the old CA, each after delivery', () => {
    const first = advance({ serving: old }, { ...delivered, offered: fresh });
    expect(advance(first, { ...waiting, offered: fresh })).to.equal(first);
    const second = advance(first, { ...delivered, offered: fresh });
    expect(advance(second, { ...waiting, offered: fresh })).to.equal(second);
    const last = advance(second, { ...delivered, offered: fresh });
    expect(advance(last, { ...delivered, offered: fresh })).to.equal(last);
    expect([first, second, last].map((step) => [step.serving, bundleOf(step)])).to.deep.equal([
      [old, old.ca + fresh.ca],
      [fresh, fresh.ca + old.ca],
      [fresh, fresh.ca],
    ]);
  });

  it('serves at once a certificate whose CA is trusted already', () => {
    const serving = { ...old, ca: old.ca + fresh.ca };
    expect(advance({ serving }, { ...waiting, offered: fresh }).serving).to.equal(fresh);
  });

  it('starts over for a newer offer, and calls off one that is withdrawn', () => {
    const rotation = { serving: old, next: fresh };
    expect(advance(rotation, { ...delivered, offered: third })).to.include({ serving: old, next: third });
    expect(bundleOf(advance(rotation, { ...delivered, offered: old }))).to.equal(old.ca);
  });

  it('does not wait for delivery once the certificate is about to expire', () => {
    const late = { ...waiting, now: now + 365 * DAY_MS - 1000 };
    expect(advance({ serving: old, next: fresh }, late).serving).to.equal(fresh);
  });

  it('is due after two thirds of the life of the newest certificate', async () => {
    expect([243, 244].map((days) => isDueForRenewal({ serving: old }, now + days * DAY_MS))).to.deep.equal([
      false,
      true,
    ]);
    const later = now + 244 * DAY_MS;
    expect(isDueForRenewal({ serving: old, next: await issueCredentials(HOSTNAME, later) }, later)).to.equal(false);
  });

  it('is stored whole', () => {
    const data = rotationData({ serving: old, next: fresh, previousCa: third.ca });
    const read = readRotation({ metadata: { name: 's' }, data }, HOSTNAME);
    expect([read.serving.key.reveal(), read.next.key.reveal()]).to.deep.equal([old.key.reveal(), fresh.key.reveal()]);
    expect(bundleOf(read)).to.equal(old.ca + fresh.ca + third.ca);
  });

  it('is not read from a Secret that no client would accept', () => {
    const reading =
      (change, hostname = HOSTNAME) =>
      () =>
        readRotation({ metadata: { name: 's' }, data: rotationData({ serving: { ...old, ...change } }) }, hostname);
    expect(reading({}, 'other.svc')).to.throw('not for other.svc');
    expect(reading({ key: fresh.key })).to.throw('key does not match');
    expect(reading({ ca: fresh.ca })).to.throw('CA did not sign');
    expect(reading({ ca: '' })).to.throw('no ca.crt');
  });

  it('gets no trust from a blank, broken or expired bundle', () => {
    const broken = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
    expect(['', broken, fresh.ca, old.ca].map((bundle) => trusts(bundle, old, now))).to.deep.equal([
      false,
      false,
      false,
      true,
    ]);
    expect(trusts(old.ca, old, now + 366 * DAY_MS)).to.equal(false);
  });
});
