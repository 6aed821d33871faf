import { expect } from 'chai';
import { describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { WorkQueue } from './work-queue.ts';

describe('a work queue', () => {
  function manual(concurrency) {
    const started = [];
    const finish = new Map();
    const queue = new WorkQueue<string>({
      concurrency,
      isUrgent: (key) => key.startsWith('!'),
      work: (key) => new Promise((resolve) => started.push(key) && finish.set(key, resolve)),
      onError: () => expect.fail('nothing fails here'),
    });
    return { queue, started, finish };
  }

  it('works a key once for many additions, and once more for those made meanwhile', async () => {
    const { queue, started, finish } = manual(4);
    for (let i = 0; i < 3; i++) queue.add('a');
    await until(() => started.length > 0);
    for (let i = 0; i < 3; i++) queue.add('a');
    expect(started).to.deep.equal(['a']);
    finish.get('a')();
    await until(() => started.length === 2);
    finish.get('a')();
    await until(() => queue.size === 0);
    expect(started).to.deep.equal(['a', 'a']);
  });

  it('bounds its concurrency, and starts an urgent key although the ordinary slots are full', async () => {
    const { queue, started } = manual(2);
    for (const key of 'abcd') queue.add(key);
    await until(() => started.length > 0);
    for (const key of ['!x', '!y', '!z']) queue.add(key);
    await until(() => started.length > 2);
    expect(started).to.deep.equal(['a', 'b', '!x', '!y']);
  });

  it('retries a failing key while the others go on, until it is cleared', async () => {
    const done = [];
    let failures = 0;
    const queue = new WorkQueue<string>({
      concurrency: 1,
      firstRetryMs: 1,
      work: async (key) => {
        if (key === 'bad') throw new Error('refused');
        done.push(key);
      },
      onError: () => failures++,
    });
    for (const key of ['bad', 'a', 'b']) queue.add(key);
    await until(() => failures >= 3);
    expect(done).to.deep.equal(['a', 'b']);
    queue.clear();
    expect(queue.size).to.equal(0);
  });
});
