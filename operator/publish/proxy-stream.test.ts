import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { SnapshotState } from '../../snapshot/delta.ts';
import { encode, UpdateAssembler } from '../../snapshot/wire.ts';
import { Channel } from './channel.ts';
import { ProxyStream } from './proxy-stream.ts';

describe('a proxy that reads slowly', () => {
  const EDITS = 200;
  const ROUTE_LENGTH = 200_000;
  let client;
  let socket;
  let closedBy;

  async function flood(heartbeatMs) {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    client = connect(server.address().port, '127.0.0.1').on('error', () => {});
    [socket] = await once(server, 'connection');
    server.close();
    closedBy = undefined;
    const onBeat = () => socket.emit('data', Buffer.from(encode({ type: 'heartbeat' })));
    const stream = new ProxyStream(socket, { heartbeatMs, onBeat, onMessage() {}, onClose: (why) => (closedBy = why) });
    const channel = new Channel('shop');
    channel.subscribe(stream, {});
    for (let edit = 0; edit < EDITS; edit++) {
      const big: any = { edit, padding: 'x'.repeat(ROUTE_LENGTH) };
      channel.publish({ routes: { big, [`small-${edit}`]: { edit }, [`small-${edit - 2}`]: null } }, {});
    }
    return channel;
  }

  afterEach(() => [client, socket].forEach((each) => each.destroy()));

  it('costs one merged update, and ends up with the same state', async () => {
    const channel = await flood(60_000);
    expect(socket.writableLength).to.be.below(2 * ROUTE_LENGTH);
    const [state, assembler] = [new SnapshotState(), new UpdateAssembler()];
    createInterface({ input: client }).on('line', (line) => {
      const message = JSON.parse(line);
      if (message.type === 'entries') assembler.add(message, line.length);
      if (message.type === 'commit') state.apply(assembler.commit(message));
    });
    await until(() => state.version === channel.state.version);
    expect(state.routes).to.deep.equal(channel.state.routes);
  });

  it('is dropped if it reads nothing at all, although it still talks', async () => {
    const channel = await flood(5);
    const padding = 'x'.repeat(4_000_000);
    let edit = 0;
    await until(() => channel.publish({ routes: { big: { edit: edit++, padding } } }, {}) ?? closedBy);
    expect(closedBy).to.equal('the proxy has stopped reading');
  });
});
