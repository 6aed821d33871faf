import { expect } from 'chai';
import { describe, it } from 'mocha';
import { Backlog } from '../telemetry/backlog.ts';
import { SpanQueue } from './span-queue.ts';

describe('a span queue', () => {
  it('posts every request whole and in order, whatever its size and characters', () => {
    const batches = [];
    const queue = new SpanQueue(new Backlog(), (batch) => batches.push(batch));
    const requests = [1, 9000, 3, 30_000, 2, 5000, 5000, 7].map((count) => ({ path: 'é\n€'.repeat(count) }));
    for (const request of requests) queue.add(request);
    queue.flush();
    const lines = batches.flatMap((batch) => batch.trimEnd().split('\n'));
    expect(lines.map((line) => JSON.parse(line))).to.eql(requests);
    expect(batches.length).to.be.within(3, 5);
  });
});
