import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { ResourceBudget } from '../budget/resource-budget.ts';
import { Outcomes } from '../health/outcomes.ts';
import { Port } from '../runtime/port.ts';
import { Recorder } from '../telemetry/recorder.ts';
import { times } from '../testing/jar.ts';
import { Replica } from '../testing/replica.ts';
import { cluster } from '../testing/snapshots.ts';
import { dial, startStreamPod, streamRoute } from '../testing/streams.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { useTransport } from '../transport/network.ts';
import { Pools } from '../upstream/pools.ts';

const ignore = () => {};
const MORE_THAN_THE_KERNEL_TAKES = Buffer.alloc(32 << 20);

describe('TCP connections that were let in while quiet', () => {
  afterEach(teardown);

  for (const [transport, direction] of ['direct', 'node'].flatMap((it) => [
    [it, 'download'],
    [it, 'upload'],
  ])) {
    it(`are held to the budget without a sweep when each has an unread ${direction} (${transport})`, async () => {
      await useTransport(transport);
      const [number, pod] = [await freePort(), await startStreamPod('a', { serve: ignore })];
      const listener = { name: 'tcp', port: number, protocol: 'TCP' };
      const { live } = new Replica([listener, streamRoute('tcp', { a: 1 }), cluster('a', [pod])]);
      const pools = new Pools(ignore);
      const port = new Port(number, {
        snapshot: live,
        pools,
        recorder: new Recorder(false),
        outcomes: new Outcomes(false),
        budget: new ResourceBudget({ memory: 512 << 10, descriptors: Infinity }, pools, ignore),
      });
      await port.listen('127.0.0.1', false);
      onTeardown(() => port.drain(0));
      const clients = times(10, () => dial(number));
      await until(() => pod.sockets.length === clients.length);
      const senders = direction === 'upload' ? clients : pod.sockets;
      expect(senders.some(({ destroyed }) => destroyed)).to.equal(false);
      for (const sender of senders) sender.write(MORE_THAN_THE_KERNEL_TAKES);
      await until(() => senders.some(({ destroyed }) => destroyed));
    });
  }
});
