import { constants } from 'node:http2';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { startStreamPod } from '../http2/testing/peers.ts';
import { startPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { Jar } from '../testing/jar.ts';
import { cluster, hashBy, limit, route, rule, sticky } from '../testing/snapshots.ts';
import { teardown } from '../testing/teardown.ts';

const retry = { attempts: 2, codes: [503], backoffMs: 1 };

/** Its pods together act out `script`, one step a request, and then echo. */
async function scripted(script, { pods = 1, policy = limit(1), ...more } = {}) {
  const visits = [];
  const act = (request, response) => {
    visits.push(response.getHeader('x-pod'));
    const step = script.shift() ?? 200;
    if (step === 'reset') request.socket.resetAndDestroy();
    else if (step !== 'hang') request.pipe(response.writeHead(step));
  };
  const endpoints = await Promise.all(Array.from({ length: pods }, (_, n) => startPod(`a-${n}`, act)));
  return {
    visits,
    gateway: await startGateway([route(rule({ a: 1 }, {}, { retry, ...more })), cluster('a', endpoints, policy)]),
  };
}

describe("a rule's retries", () => {
  afterEach(teardown);

  it('send the request again for a listed status, with its body and under its one permit', async () => {
    const { gateway, visits } = await scripted([503, 503]);
    const { status, bytes } = await gateway.send('/', { method: 'POST', body: 'order' });
    expect([status, bytes.toString(), visits.length, await gateway.inFlight('a')]).to.eql([200, 'order', 3, 0]);
  });

  it('are off with attempts: 0, for a listed status and for a reset', async () => {
    const { gateway, visits } = await scripted([503, 'reset'], { retry: { ...retry, attempts: 0 } });
    expect([(await gateway.send()).status, (await gateway.send()).status, visits.length]).to.eql([503, 502, 2]);
  });

  it('are off with attempts: 0, even for a request that its pod refused unread', async () => {
    let streams = 0;
    const pod = await startStreamPod((stream) => {
      streams++;
      stream.on('error', () => {}).close(constants.NGHTTP2_REFUSED_STREAM);
    });
    const more = { backends: [{ cluster: 'ns/a:80', weight: 1, http2: true }], retry: { ...retry, attempts: 0 } };
    const gateway = await startGateway([route(rule({}, {}, more)), cluster('a', [pod])]);
    expect([(await gateway.send()).status, streams]).to.eql([502, 1]);
  });

  it('pass on the last response when the attempts are used up, and any status that is not listed', async () => {
    const { gateway, visits } = await scripted([503, 503, 503, 500]);
    expect([(await gateway.send()).status, (await gateway.send()).status, visits.length]).to.eql([503, 500, 4]);
  });

  it('go to another pod, unless a session names one', async () => {
    const [script, jar] = [[503], new Jar()];
    const { gateway, visits } = await scripted(script, { pods: 3, policy: { ...sticky(), ...hashBy('Hostname') } });
    await gateway.send('/', { jar });
    script.push(503);
    await gateway.send('/', { jar });
    expect(visits[0]).not.to.equal(visits[1]);
    expect(visits.slice(2)).to.eql([visits[1], visits[1]]);
  });

  it('cover resets and backend timeouts, but not for a POST that may have taken effect', async () => {
    const script = ['reset', 'hang'];
    const { gateway } = await scripted(script, { timeouts: { backendRequestMs: 1500 } });
    expect([(await gateway.send()).status, script]).to.eql([200, []]);
    script.push('reset');
    expect((await gateway.send('/', { method: 'POST' })).status).to.equal(502);
  });

  for (const attempts of [0, 1, 2]) {
    it(`send a request that is always dropped at most ${attempts} more times`, async () => {
      const { gateway, visits } = await scripted([200, 200, 200, 200, 200, ...Array(9).fill('reset')], {
        pods: 5,
        retry: { ...retry, attempts },
      });
      for (let n = 0; n < 5; n++) await gateway.send();
      expect([(await gateway.send()).status, visits.length - 5]).to.eql([502, 1 + attempts]);
    });
  }

  it('wait out the backoff, but not past the request timeout', async () => {
    const { gateway, visits } = await scripted([503], {
      retry: { ...retry, backoffMs: 60_000 },
      timeouts: { requestMs: 1000 },
    });
    expect([(await gateway.send()).status, visits.length, await gateway.inFlight('a')]).to.eql([504, 1, 0]);
  });

  it('do not repeat a body that is too large to keep', async () => {
    const pod = await startPod('a', (request, response) =>
      request.resume().on('end', () => response.writeHead(503).end()),
    );
    const gateway = await startGateway([route(rule({ a: 1 }, {}, { retry })), cluster('a', [pod])]);
    expect([
      (await gateway.send('/', { method: 'PUT', body: Buffer.alloc(1_000_000) })).status,
      pod.seen.length,
    ]).to.eql([503, 1]);
  });
});
