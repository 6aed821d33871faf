import { inspect } from 'node:util';
import { expect } from 'chai';
import { describe, it } from 'mocha';
import { packUpdate, SnapshotState, unpackUpdate } from './delta.ts';
import { Secret } from './secret.ts';

const listener = (name, port = 80) => ({ [name]: { name, port, protocol: 'HTTP' } });
const keyed = (text) => ({ version: '1', full: true, delta: { secrets: { k: new Secret(text) } } });

describe('SnapshotState', () => {
  it('reduces a full state to what changed', () => {
    const state = new SnapshotState();
    state.apply({
      version: '1',
      full: true,
      delta: { listeners: { ...listener('a'), ...listener('b'), ...listener('c') } },
    });
    const changed = state.apply({
      version: '2',
      full: true,
      delta: { listeners: { ...listener('a'), ...listener('b', 81) } },
    });
    expect(changed).to.eql({ listeners: { ...listener('b', 81), c: null } });
    expect(state.toSnapshot().listeners.map(({ port }) => port)).to.eql([80, 81]);
  });

  it('compares secrets by their text', () => {
    const state = new SnapshotState();
    state.apply(keyed('one'));
    expect(state.apply(keyed('one'))).to.eql({});
    expect(state.apply(keyed('two')).secrets.k.reveal()).to.equal('two');
  });

  it('shows a secret only when packed', () => {
    const state = new SnapshotState();
    state.apply(keyed('hunter2'));
    const update = state.toFullUpdate();
    const printed = [
      JSON.stringify(update),
      JSON.stringify(state.toSnapshot()),
      inspect(state, { depth: 9, showHidden: true }),
    ];
    expect(printed.join()).not.to.include('hunter2');
    expect(unpackUpdate(JSON.parse(JSON.stringify(packUpdate(update)))).delta.secrets.k.reveal()).to.equal('hunter2');
  });
});
