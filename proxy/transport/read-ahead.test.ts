import { once } from 'node:events';
import { connect } from 'node:net';
import { expect } from 'chai';
import { afterEach, before, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { HAS_DIRECT_SOCKETS } from './network.ts';

const host = '127.0.0.1';

describe('direct sockets that are read in one batch', () => {
  let directNetwork;
  before(async function () {
    if (!HAS_DIRECT_SOCKETS) this.skip();
    ({ directNetwork } = await import('./direct-network.ts'));
  });
  afterEach(teardown);

  /** `onData` hears each transport's chunks, after they have been added to its `text`. */
  async function open(count, onData = () => {}) {
    const [port, ends] = [await freePort(), []];
    const accept = (transport) => {
      const end = Object.assign(ends.at(-1), { transport });
      onTeardown(() => transport.close());
      transport.read({ onData: (chunk) => onData(end, (end.text += chunk.toString())), onEnd() {}, onClose() {} });
    };
    onTeardown(await directNetwork.listen({ port, host, reusePort: false }, accept, () => {}));
    while (ends.length < count) {
      const far = connect({ port, host, noDelay: true }).on('error', () => {});
      ends.push({ far, text: '' });
      onTeardown(() => far.destroy());
      await once(far, 'connect');
      await until(() => ends.at(-1).transport);
    }
    return ends;
  }

  it('keep the bytes of one that another pauses, through later batches', async () => {
    let first;
    const ends = await open(4, (end) => {
      first ??= end;
      if (end === first && first.text.length < 100)
        for (const other of ends.slice(0, 3)) if (other !== first) other.transport.pause();
    });
    for (const [index, { far }] of ends.slice(0, 3).entries()) far.write(`first ${index};`);
    await until(() => first);
    for (const { far } of ends) far.write('x'.repeat(1000));
    await until(() => first.text.length > 1000 && ends[3].text.length === 1000);
    expect(ends.filter(({ text }) => text === '')).to.have.length(2);
    for (const { transport } of ends) transport.resume();
    await until(() => ends.every(({ text }) => text.length >= 1000));
    for (const index of [0, 1, 2]) expect(ends[index].text).to.equal(`first ${index};${'x'.repeat(1000)}`);
  });

  it('each get their own bytes when together they have more than a batch holds', async () => {
    const ends = await open(12);
    const sent = ends.map((_, index) => `${index},`.repeat(40_000));
    for (const [index, { far }] of ends.entries()) far.write(sent[index]);
    await until(() => ends.every(({ text }, index) => text.length >= sent[index].length));
    expect(ends.every(({ text }, index) => text === sent[index])).to.equal(true);
  });
});
