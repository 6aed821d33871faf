import { expect } from 'chai';
import { describe, it } from 'mocha';
import { freePorts, PORT_RANGE } from './free-port.ts';

/** Sends nothing: the dispatcher fails every request that reaches it. */
async function isRefusedByFetch(port) {
  const dispatcher = {
    dispatch() {
      throw new Error('dispatched');
    },
  };
  const { cause } = await fetch(`http://127.0.0.1:${port}/`, { dispatcher }).catch((error) => error);
  return cause.message !== 'dispatched';
}

describe('free ports', () => {
  it('are all different', async () => {
    expect(new Set(await freePorts(300)).size).to.equal(300);
  });

  it('are never among those that fetch refuses', async () => {
    const refused = [];
    const ports = Array.from({ length: PORT_RANGE.count }, (_, index) => PORT_RANGE.first + index);
    for (const port of [10_080, ...ports]) if (await isRefusedByFetch(port)) refused.push(port);
    expect(refused).to.eql([10_080]);
  });
});
