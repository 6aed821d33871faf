// What only direct sockets do. network.test.ts holds both transports to the contract.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readlinkSync } from 'node:fs';
import { connect as connectTls } from 'node:tls';
import { Worker } from 'node:worker_threads';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { until } from '../../platform/testing/until.ts';
import { Secret } from '../../snapshot/secret.ts';
import { startGateway } from '../testing/gateway.ts';
import { startPod } from '../testing/backends.ts';
import { cluster, route, rule } from '../testing/snapshots.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { MAX_NOTSENT_BYTES } from './limits.ts';
import { HAS_DIRECT_SOCKETS, useTransport } from './network.ts';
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
import { TlsTerminator } from './tls-terminator.ts';

const ignore = () => {};

/** Each socket's name holds its inode, so one that is new is not mistaken for one that was there before. */
function openSockets() {
  return readdirSync('/proc/self/fd').flatMap((fd) => {
    try {
      return readlinkSync(`/proc/self/fd/${fd}`).match(/^socket:.*/) ?? [];
    } catch {
      return [];
    }
  });
}

async function acceptedWithTls() {
  const { key, cert } = await selfSigned('a.test');
  const terminator = new TlsTerminator({ name: 'a' }, { pem: new Secret(key + cert), leaf: {} }, Buffer.alloc(48));
  const near = Promise.withResolvers();
  const port = await listen((plain) => terminator.accept(plain, (secure) => near.resolve(record(secure))));
  const far = connectTls({ host: HOST, port, rejectUnauthorized: false }).on('error', ignore);
  onTeardown(() => far.destroy());
  return [await near.promise, far];
}

(HAS_DIRECT_SOCKETS ? describe : describe.skip)('direct sockets', () => {
  beforeEach(() => useTransport('direct'));
  afterEach(teardown);

  for (const [kind, open] of Object.entries({
    accepted,
    dialled,
    acceptedWithTls,
    dialledWithTls,
    dialledForUploads,
  })) {
    it(`bound and count what the kernel holds for a peer that does not read, and see it read: ${kind}`, async () => {
      const [{ transport }, far] = await open();
      expect(transport.kernelBytes).to.equal(0);
      transport.write(MORE_THAN_THE_KERNEL_TAKES);
      transport.isPeerReading(0);
      await until(() => !transport.isPeerReading(0));
      expect(transport.kernelBytes).to.be.within(MAX_NOTSENT_BYTES / 4, 4 * MAX_NOTSENT_BYTES);
      await until(() => (far.read(16_384), transport.isPeerReading(0)));
    });

    it(`reset the peer, and tell the handler later: ${kind}`, async () => {
      const [near, far] = await open();
      near.transport.write('a');
      await once(far, 'data');
      near.transport.reset();
      expect([near.events, near.isClosed]).to.eql([[], undefined]);
      expect((await once(far, 'error'))[0].code).to.equal('ECONNRESET');
      await until(() => near.isClosed);
    });

    it(`count what the kernel holds while they are paused: ${kind}`, async () => {
      const [{ transport }, far] = await open();
      transport.pause();
      far.write(MORE_THAN_THE_KERNEL_TAKES);
      await until(() => transport.kernelBytes >= 32_768);
    });
  }

  it('run nextTick callbacks after a handler, with nothing else to wake the thread', async () => {
    const [near, far] = await accepted();
    await new Promise((resolve) => ((near.onData = () => process.nextTick(resolve)), far.write('a')));
  });

  it('are not inherited by a child process', async () => {
    const before = openSockets();
    await Promise.all([accepted(), dialled()]);
    const ours = openSockets().filter((name) => !before.includes(name));
    const inherited = execFileSync('ls', ['-l', '/proc/self/fd/'], { encoding: 'utf8' });
    expect([ours.length, ours.filter((name) => inherited.includes(name))]).to.eql([6, []]);
  });

  it("make a handler's exception the thread's, and are closed when the thread ends", async () => {
    const before = openSockets();
    const program = `
      import { network, useTransport } from '${new URL('network.ts', import.meta.url).href}';
      await useTransport('direct');
      const address = { host: '${HOST}', port: ${await freePort()} };
      await network.listen(address, () => { throw new Error('a fault'); });
      network.dial(address, () => {});`;
    const worker = new Worker(new URL(`data:text/javascript,${encodeURIComponent(program)}`));
    const exited = new Promise((resolve) => worker.on('exit', resolve));
    expect((await once(worker, 'error'))[0].message).to.equal('a fault');
    await exited;
    expect(before).to.include.members(openSockets());
  });

  it('are all closed when a proxy stops, those of its pools too', async () => {
    const pod = await startPod('a');
    const before = openSockets();
    const gateway = await startGateway([route(rule({ a: 1 })), cluster('a', [pod])], { workers: 2 });
    expect((await gateway.send()).status).to.equal(200);
    await gateway.drain();
    await until(() => openSockets().every((name) => before.includes(name)));
  });

  it('let a busy proxy exit with its own code', async () => {
    const child = spawn(process.execPath, [`${import.meta.dirname}/testing/exit-while-busy.ts`], { stdio: 'inherit' });
    expect(await once(child, 'exit')).to.eql([7, null]);
  });

  it('write and read IPv6 addresses, with a zone by name or number', async () => {
    const { encodeAddress, hostOf } = await import('./linux/socket-address.ts');
    const hosts = ['10.1.2.3', '2001:DB8:0::1', '::ffff:a01:203', 'fe80::1%lo', 'fe80::1%1', 'fe80::1%999999'];
    expect(hosts.map((host) => hostOf(encodeAddress(host, 80))).join(' ')).to.equal(
      '10.1.2.3 2001:db8::1 ::ffff:10.1.2.3 fe80::1%lo fe80::1%lo fe80::1%999999',
    );
    expect(encodeAddress('fe80::1%1', 443).toString('hex')).to.equal(
      ['0a00', '01bb', '00000000', 'fe800000000000000000000000000001', '01000000'].join(''),
    );
  });
});
