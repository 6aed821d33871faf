import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { networkInterfaces } from 'node:os';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { printedWithoutDescriptors } from '../../platform/testing/shortage.ts';
import { until } from '../../platform/testing/until.ts';
import { afterEvent } from '../budget/after-event.ts';
import { times } from '../testing/jar.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { network, useTransport } from './network.ts';
import { HIDES_RESETS } from './node-transport.ts';
import {
  accepted,
  dialled,
  dialledForUploads,
  dialledWithTls,
  HOST,
  listen,
  MORE_THAN_THE_KERNEL_TAKES,
  record,
} from './testing/ends.ts';
import { TlsProfile } from './tls-profile.ts';

const NETWORK = new URL('network.ts', import.meta.url).href;
const ignore = () => {};
/** Time for something to happen that must not. */
const aMoment = () => sleep(30);

function holdsTheContract(open) {
  it('can write after the peer has ended, and closes by itself when both have', async () => {
    const [near, far] = await open();
    far.end('question');
    await until(() => near.events.includes('end'));
    expect(near.transport.write('\xe9')).to.equal(true);
    near.transport.end();
    expect(Buffer.concat(await far.toArray())).to.eql(Buffer.from([0xe9]));
    await until(() => near.isClosed);
    expect(near).to.deep.include({ text: 'question', events: ['end', 'close'] });
  });

  it('is congested until the peer reads', async () => {
    const [near, far] = await open();
    near.transport.write(MORE_THAN_THE_KERNEL_TAKES);
    expect([near.transport.congested, near.transport.flushed]).to.eql([true, false]);
    far.resume();
    await until(() => near.events.includes('drain'));
    expect([near.transport.congested, near.transport.unsentBytes]).to.eql([false, 0]);
  });

  it('does not confirm an end that is a reset right behind data', async () => {
    const [near, far] = await open();
    far.write('part');
    far.resetAndDestroy();
    await until(() => near.isClosed);
    expect(near.events).to.eql(['error']);
  });

  it('resets the peer, tells its handler later, and then ignores writes', async () => {
    const [near, far] = await open();
    near.transport.reset();
    expect([near.events, near.transport.write('late')]).to.eql([[], false]);
    expect((await once(far, 'error'))[0].code).to.equal('ECONNRESET');
    await until(() => near.isClosed);
    expect(near.events).to.eql(['close']);
  });

  it('sends partial writes of text and buffers whole and in order, and FIN after them', async () => {
    const [near, far] = await open();
    const parts = [9 << 20, 1, 70_000, 65_536, 3 << 20, 5].map((length) => randomBytes(length));
    parts.forEach((part, index) => near.transport.write(index % 2 ? part : part.toString('latin1')));
    near.transport.end();
    const whole = Buffer.concat(parts);
    expect(near.transport).to.include({ flushed: false, writable: false, bytesWritten: whole.length });
    expect(Buffer.concat(await far.toArray()).equals(whole)).to.equal(true);
  });

  it('can read after it has ended', async () => {
    const [near, far] = await open();
    near.transport.end();
    await once(far.resume(), 'end');
    far.end('late');
    await until(() => near.isClosed);
    expect(near).to.deep.include({ text: 'late', events: ['end', 'close'] });
  });

  it('loses nothing when it is paused at every chunk', async () => {
    const [near, far] = await open();
    const bytes = randomBytes(2 << 20);
    near.onData = () => (near.transport.pause(), setImmediate(() => near.transport.resume()));
    far.end(bytes);
    await until(() => near.events.includes('end'));
    expect([near.text === bytes.toString('latin1'), near.transport.bytesRead]).to.eql([true, bytes.length]);
  });

  it('holds data and the end back while it is paused, and calls nothing from within resume', async () => {
    const [near, far] = await open();
    near.transport.pause();
    far.end('waiting');
    await aMoment();
    near.transport.resume();
    expect(near).to.deep.include({ text: '', events: [] });
    await until(() => near.events.includes('end'));
    expect(near.text).to.equal('waiting');
  });

  it('finds a reset by a probe, while it is paused or after the peer has ended', async () => {
    for (const hasEnded of [false, true]) {
      const [near, far] = await open();
      if (hasEnded) await until(() => (far.end(), near.events.includes('end')));
      else near.transport.pause();
      far.resetAndDestroy();
      await until(() => (near.transport.probe(), near.isClosed));
      expect(near.events.at(-1)).to.equal('error');
    }
  });

  it('fails a write after a reset', async () => {
    const [near, far] = await open();
    near.transport.pause();
    far.resetAndDestroy();
    await until(() => !near.transport.write('a') && near.isClosed);
    expect(near.events).to.eql(['error']);
  });

  it('drops what is unsent when the peer resets', async () => {
    const [near, far] = await open();
    near.transport.write(MORE_THAN_THE_KERNEL_TAKES);
    far.resetAndDestroy();
    await until(() => near.isClosed);
    expect([near.events, near.transport.closed, near.transport.writable]).to.eql([['error'], true, false]);
  });

  it('closes when all is sent, or when the peer takes nothing for a while', async () => {
    const [[patient, reader], [impatient]] = [await open(), await open()];
    for (const { transport } of [patient, impatient]) transport.write(MORE_THAN_THE_KERNEL_TAKES);
    patient.transport.closeWhenSent();
    impatient.transport.closeWhenSent(20);
    await until(() => impatient.isClosed);
    expect(patient.transport.closed).to.equal(false);
    await once(reader.resume(), 'end');
    await until(() => patient.isClosed);
    expect(reader.bytesRead).to.equal(MORE_THAN_THE_KERNEL_TAKES.length);
  });

  it('hears nothing more once its handler has closed it', async () => {
    const [near, far] = await open();
    near.onData = () => (near.events.push('data'), near.transport.close());
    far.end(MORE_THAN_THE_KERNEL_TAKES);
    await until(() => near.isClosed);
    await aMoment();
    expect(near.events).to.eql(['data', 'close']);
  });
}

for (const name of ['direct', 'node']) {
  describe(`the transport ${name}`, () => {
    beforeEach(() => useTransport(name));
    afterEach(teardown);

    describe('when accepted', () => holdsTheContract(accepted));
    describe('when dialled', () => holdsTheContract(dialled));

    it('gives the next handler the bytes that were put back, although others were read since', async () => {
      const [[near, far], [other, otherFar]] = [await accepted(), await accepted()];
      near.onData = (chunk) => (near.transport.pause(), near.transport.unread(chunk.subarray(5)));
      far.write('head body');
      await until(() => near.text);
      otherFar.write('xxxxxxxxx');
      far.write('!');
      await until(() => other.text);
      const next = record(near.transport);
      await until(() => next.text.length >= 5);
      expect(next.text).to.equal('body!');
    });

    it('finds FIN behind unread data by a probe, but only within the given distance', async () => {
      const [[near, far], [distant, distantFar]] = [await accepted(), await accepted()];
      for (const { transport } of [near, distant]) transport.pause();
      far.end(Buffer.alloc(200_000));
      distantFar.end(Buffer.alloc(600_000));
      await until(() => ([near, distant].forEach((it) => it.transport.probe(256 << 10)), near.events.includes('end')));
      expect([near.text.length, distant.text.length, distant.events]).to.eql([200_000, 0, []]);
    });

    for (const [kind, open] of Object.entries({ dialled, dialledForUploads })) {
      it(`delivers a reply that came before a write failed, if asked to: ${kind}`, async () => {
        const [near, far, tcp = far] = await open();
        near.transport.holdWriteErrors(() => true);
        near.transport.pause();
        await new Promise((resolve) => far.write('413', resolve));
        tcp.resetAndDestroy();
        await until(() => (near.transport.write(Buffer.alloc(1 << 20)), near.transport.congested));
        near.transport.resume();
        await until(() => near.isClosed);
        await aMoment();
        expect([near.text, near.events]).to.eql(['413', ['error']]);
      });
    }

    for (const [kind, open] of Object.entries({ dialled, dialledWithTls, dialledForUploads })) {
      it(`does not take a reset behind data for an end, also while a write is reported: ${kind}`, async () => {
        for (const request of ['', 'request']) {
          const [near, far, tcp = far] = await open();
          near.transport.holdWriteErrors(() => true);
          await aMoment();
          await nextTurn();
          if (request) near.transport.write(request);
          far.write('part');
          tcp.resetAndDestroy();
          await until(() => near.isClosed);
          await aMoment();
          expect([near.text, near.events]).to.eql(['part', ['error']]);
        }
      });
    }

    for (const uploads of [false, true]) {
      it(`takes the end that TLS marks for one, although a reset follows, with uploads ${uploads}`, async function () {
        if (HIDES_RESETS) this.skip();
        const [near, far, tcp] = await dialledWithTls(uploads);
        near.transport.holdWriteErrors(() => true);
        await aMoment();
        far.end('whole', () => tcp.resetAndDestroy());
        await until(() => near.events.length > 0);
        expect([near.text, near.events[0]]).to.eql(['whole', 'end']);
      });

      it(`reports a refused connection to a TLS backend as such, before any handshake, with uploads ${uploads}`, async () => {
        const heard = [];
        const [tls, onHandshake] = [new TlsProfile({ hostname: 'a.test' }), () => heard.push('handshake')];
        const options = { host: HOST, port: await freePort(), tls, uploads, onHandshake };
        network.dial(options, (error) => heard.push(error.code)).onClosed = () => heard.push('closed');
        await until(() => heard.includes('closed'));
        expect(heard).to.eql(['ECONNREFUSED', 'closed']);
      });
    }

    it('gives no event of a closed connection to the one that reuses its descriptor', async () => {
      const port = await listen((transport) => record(transport).transport.write('new'));
      const pairs = await Promise.all(times(8, accepted));
      const successors = [];
      // The first to hear anything replaces all, while their resets wait in the same batch of events.
      const replaceAll = () => {
        for (const [near] of pairs) near.transport.close();
        times(8, () => {
          const transport = network.dial({ host: HOST, port }, (error) => successors.push(error ?? record(transport)));
        });
      };
      pairs[0][0].onData = replaceAll;
      pairs[0][1].write('a');
      for (const [, far] of pairs.slice(1)) far.resetAndDestroy();
      await until(() => successors.length === 8 && successors.every((it) => it instanceof Error || it.text));
      expect(successors.map(({ text, events }) => [text, events])).to.eql(times(8, () => ['new', []]));
    });

    it('lets the budget count between the events of two connections', async () => {
      const [pairs, heard] = [[await accepted(), await accepted()], []];
      for (const [near, far] of pairs) {
        near.onData = () => (heard.push('data'), afterEvent(() => heard.push('count')));
        far.write('a');
      }
      await until(() => heard.length === 4);
      expect(heard).to.eql(['data', 'count', 'data', 'count']);
    });

    it('accepts a burst of connections, and lets a quiet one be heard beside one that never stops', async () => {
      const ends = [];
      const port = await listen((transport) => ends.push(record(transport)));
      const clients = times(200, () => connect(port, HOST).on('error', ignore));
      onTeardown(() => clients.forEach((client) => client.destroy()));
      await until(() => ends.length === clients.length);
      const [loud, loudFar] = await dialled();
      loudFar.write(MORE_THAN_THE_KERNEL_TAKES);
      loud.onData = () => ((loud.onData = undefined), clients[0].write('me'));
      for (const end of ends) end.onData = () => (loud.heardBytes = loud.transport.bytesRead);
      await until(() => loud.heardBytes);
      expect(loud.heardBytes).to.be.below(MORE_THAN_THE_KERNEL_TAKES.length / 2);
    });

    it('reports a refused dial once, later, and none that was closed first', async () => {
      const [options, heard] = [{ host: HOST, port: await freePort() }, []];
      network.dial(options, () => heard.push('closed first')).close();
      network.dial(options, (error) => heard.push(error.code)).onClosed = () => heard.push('closed');
      expect(heard).to.eql([]);
      await until(() => heard.includes('closed'));
      expect(heard).to.eql(['ECONNREFUSED', 'closed']);
    });

    it('refuses a port that is taken, and frees its own when it stops', async () => {
      const options = { port: await freePort(), host: HOST, reusePort: false };
      const stop = await network.listen(options, ignore, ignore);
      const error = await network.listen(options, ignore, ignore).catch((it) => it);
      expect(error.message).to.equal(`listen EADDRINUSE: address already in use ${HOST}:${options.port}`);
      stop();
      (await network.listen(options, ignore, ignore))();
    });

    it('takes IPv4 and IPv6 on all interfaces, and names the peers as Node does', async function () {
      if (
        !Object.values(networkInterfaces())
          .flat()
          .some(({ address }) => address === '::1')
      )
        this.skip();
      const [port, peers] = [await freePort(), []];
      const onAccept = (transport) => peers.push(record(transport).transport.remoteAddress);
      onTeardown(await network.listen({ port, host: undefined, reusePort: false }, onAccept, ignore));
      for (const [index, host] of [HOST, '::1', '::ffff:127.0.0.1'].entries()) {
        const transport = network.dial({ host, port }, () => record(transport));
        await until(() => peers.length > index);
      }
      expect(peers).to.eql(['::ffff:127.0.0.1', '::1', '::ffff:127.0.0.1']);
    });

    it('fails a dial with EMFILE, and accepts again once there are descriptors', async () => {
      const printed = await printedWithoutDescriptors(
        `import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
         import { network, useTransport } from '${NETWORK}';
         await useTransport('${name}');
         const address = { host: '${HOST}', port: ${await freePort()} };
         const spare = [0, 1, 2, 3].map(() => openSync('/dev/null'));
         await network.listen(address, () => (console.log('accepted', freed), process.exit()), () => {});
         const dial = () => new Promise((done) => network.dial(address, done));`,
        `console.log((await dial()).code);
         closeSync(spare.pop());
         await dial();
         while (!freed) await sleep(5);
         spare.forEach((fd) => closeSync(fd));
         // Node closes a connection that it cannot accept. A direct socket's waits in the kernel's queue.
         if ('${name}' === 'node') await dial();`,
      );
      expect(printed).to.equal('EMFILE\naccepted true\n');
    });
  });
}
