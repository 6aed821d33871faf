import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { describe, it } from 'mocha';

const PROGRAM = `
  import { once } from 'node:events';
  import { Worker } from 'node:worker_threads';
  import { holdYoungGenerations } from '${new URL('young-generation.ts', import.meta.url)}';
  const release = holdYoungGenerations();
  const worker = new Worker(\`
    import { getHeapSpaceStatistics } from 'node:v8';
    import { parentPort } from 'node:worker_threads';
    parentPort.on('message', () => {
      const survivors = Array.from({ length: 300_000 }, (_, index) => [index]);
      const { space_size } = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
      parentPort.postMessage(survivors.length && space_size);
    });\`, { eval: true });
  const sizeAfterBurst = async () => (worker.postMessage(0), (await once(worker, 'message'))[0]);
  const held = await sizeAfterBurst();
  release();
  console.log(await sizeAfterBurst() / held);
  await worker.terminate();`;

describe("a worker's young generation", () => {
  it('stays small through a burst while it is held, and grows afterwards', async () => {
    const args = ['--input-type=module', '-e', PROGRAM];
    const { stdout } = await promisify(execFile)(process.execPath, args, { env: { NO_COLOR: '1' } });
    expect(Number(stdout)).to.be.at.least(4);
  });
});
