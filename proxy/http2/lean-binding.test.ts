import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { useLeanBinding } from './lean-binding.ts';

const storage = new AsyncLocalStorage();

function report(...args) {
  return { self: this, args, context: storage.getStore() };
}

function outcomes() {
  const resource = storage.run('at binding', () => new AsyncResource('test'));
  const bound = [resource.bind(report), resource.bind(report, 'given'), resource.bind(report, null)];
  return storage.run('at the call', () => bound.map((call) => call.call('caller', 1, 2)));
}

describe('lean binding', () => {
  afterEach(teardown);

  it("passes on the context, `this`, arguments and result as Node's does, without an accessor", () => {
    const original = Object.getOwnPropertyDescriptor(AsyncResource.prototype, 'bind');
    onTeardown(() => Object.defineProperty(AsyncResource.prototype, 'bind', original));
    const expected = outcomes();
    useLeanBinding();
    expect(outcomes()).to.eql(expected);
    expect(expected[0]).to.eql({ self: 'caller', args: [1, 2], context: 'at binding' });
    expect(new AsyncResource('test').bind(report)).not.to.have.property('asyncResource');
  });
});
