import { expect } from 'chai';
import { describe, it } from 'mocha';
import { CONTROLLER_NAME } from '../translate/translation.ts';
import { mergeStatus } from './merge.ts';

const [THEN, NOW] = ['2026-01-01T00:00:00Z', '2026-02-02T00:00:00Z'];
const condition = (type, status, rest = {}) => ({ type, status, reason: type, message: '', ...rest });
const old = (type, status) => condition(type, status, { lastTransitionTime: THEN });
const fresh = (type, status) => condition(type, status, { lastTransitionTime: NOW });
const parent = (name, conditions, controllerName = CONTROLLER_NAME) => ({
  parentRef: { name },
  controllerName,
  conditions,
});
const theirs = parent('edge', [old('Accepted', 'False')], 'example.com/other');

describe('merging a status', () => {
  it('moves lastTransitionTime only when the status of a condition does', () => {
    const stored = { conditions: [old('Accepted', 'True'), old('Programmed', 'False')] };
    const reworded = condition('Accepted', 'True', { reason: 'Other', message: 'new', observedGeneration: 2 });
    const desired = { conditions: [reworded, condition('Programmed', 'True')] };
    expect(mergeStatus('Gateway', stored, desired, NOW).conditions).to.deep.equal([
      { ...reworded, lastTransitionTime: THEN },
      fresh('Programmed', 'True'),
    ]);
  });

  it("matches listeners by name, and drops a Gateway's addresses that are no more", () => {
    const stored = {
      addresses: [{}],
      listeners: ['a', 'b'].map((name) => ({ name, conditions: [old('Accepted', 'True')] })),
    };
    const desired = { listeners: ['c', 'b'].map((name) => ({ name, conditions: [condition('Accepted', 'True')] })) };
    expect(mergeStatus('Gateway', stored, desired, NOW)).to.deep.equal({
      listeners: [
        { name: 'c', conditions: [fresh('Accepted', 'True')] },
        { name: 'b', conditions: [old('Accepted', 'True')] },
      ],
    });
  });

  it("drops our conditions that no longer apply, and keeps others'", () => {
    const stored = { conditions: [old('example.com/DNS', 'True'), old('Conflicted', 'True')] };
    expect(mergeStatus('Gateway', stored, { conditions: [condition('Accepted', 'True')] }, NOW)).to.deep.equal({
      conditions: [old('example.com/DNS', 'True'), fresh('Accepted', 'True')],
    });
  });

  it("changes nothing when ours are right, in whatever order and with the API server's defaults", () => {
    const both = [old('ResolvedRefs', 'True'), old('Accepted', 'True')];
    const stored = { parents: [parent('b', both), theirs, parent('edge', both)] };
    const wanted = [
      condition('Accepted', 'True', { observedGeneration: undefined }),
      condition('ResolvedRefs', 'True'),
    ];
    const desired = { parents: [parent('edge', wanted), parent('b', wanted)] };
    expect(mergeStatus('HTTPRoute', stored, desired, NOW)).to.deep.equal(stored);

    const defaulted = {
      ...parent('b', both),
      parentRef: { group: 'gateway.networking.k8s.io', kind: 'Gateway', name: 'b' },
    };
    const merged: any = mergeStatus('HTTPRoute', { parents: [defaulted] }, { parents: [parent('b', wanted)] }, NOW);
    expect(merged.parents[0].conditions).to.deep.equal(both);
  });

  it('removes only our entries from a route that is no longer ours', () => {
    expect(mergeStatus('HTTPRoute', { parents: [parent('edge', []), theirs] }, undefined, NOW)).to.deep.equal({
      parents: [theirs],
    });
    expect(mergeStatus('HTTPRoute', { parents: [parent('edge', [])] }, undefined, NOW)).to.deep.equal({ parents: [] });
  });

  it('leaves alone an object that never was ours', () => {
    const gateway = { addresses: [{}], conditions: [old('Accepted', 'True')] };
    expect(mergeStatus('Gateway', gateway, undefined, NOW)).to.deep.equal(gateway);
    expect(mergeStatus('HTTPRoute', {}, undefined, NOW)).to.deep.equal({});
  });
});
