import { Agent } from 'node:http';
import { expect } from 'chai';
import { describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { HISTORY_MS } from '../../proxy/telemetry/recent/limits.ts';
import { gapsIn } from './replica-views.ts';
import { Replica } from './replica.ts';
import { Sums } from './sums.ts';

const runningPod = (ready) => ({ status: { phase: 'Running', conditions: [{ type: 'Ready', status: ready }] } });

describe('a replica of the dashboard', () => {
  it('is unreachable only once it has failed to answer while ready', async () => {
    const admin = { url: new URL(`http://127.0.0.1:${await freePort()}`), agent: new Agent() };
    const replica = new Replica('a', admin, new Sums());
    const state = () => replica.obstacle(performance.now())?.state;
    replica.pod = runningPod('False');
    await replica.refresh(0, 1000);
    expect(state()).to.equal('starting');
    replica.pod = runningPod('True');
    expect(state()).to.equal(undefined);
    await replica.refresh(0, 1000);
    expect(state()).to.equal('unreachable');
  });

  it('that has gone is a gap for as long as the window reaches traffic that was not counted', () => {
    const replica = Object.assign(new Replica('a', {}, new Sums()), { uncountedAt: Date.now() });
    const gaps = (from) => gapsIn([], [{ replica }], from, performance.now()).length;
    expect([gaps(replica.uncountedAt), gaps(replica.uncountedAt + 1)]).to.eql([1, 0]);
    expect(replica.isForgotten(performance.now())).to.equal(false);
    replica.uncountedAt -= HISTORY_MS;
    expect(replica.isForgotten(performance.now())).to.equal(true);
  });
});
