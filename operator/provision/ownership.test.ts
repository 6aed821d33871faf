import { expect } from 'chai';
import { describe, it } from 'mocha';
import { belongsTo } from './ownership.ts';
import { appliedBy, PLAN, render } from './testing/fixtures.ts';

const { metadata } = render().Service;
const [owner] = metadata.ownerReferences;
const isOurs = (change) =>
  belongsTo(PLAN, { metadata: { ...metadata, managedFields: appliedBy('plimsoll'), ...change } });

describe('an object', () => {
  it("is the Gateway's if that controls it, whatever was done to its labels", () => {
    expect(isOurs({ labels: {}, annotations: {}, managedFields: [] })).to.equal(true);
  });

  it('is taken back if we made it for a Gateway of that name', () => {
    expect(isOurs({ ownerReferences: [] })).to.equal(true);
    expect(isOurs({ ownerReferences: [{ ...owner, uid: 'earlier' }] })).to.equal(true);
  });

  it("is foreign if it only has our labels, has another controller, or is another Gateway's", () => {
    expect(isOurs({ ownerReferences: [], managedFields: appliedBy('kubectl') })).to.equal(false);
    expect(isOurs({ ownerReferences: [{ ...owner, kind: 'Rollout', uid: 'x' }] })).to.equal(false);
    expect(isOurs({ ownerReferences: [], annotations: { 'plimsoll.dev/gateway': 'other' } })).to.equal(false);
  });
});
