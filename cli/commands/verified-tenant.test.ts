import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { freePorts } from '../../platform/testing/free-port.ts';
import { answerOf, ROOT, Sandbox } from '../testing/sandbox.ts';

const example = (name) => readFileSync(join(ROOT, 'examples', name), 'utf8');
const as = (tenant) => ({ authorization: example(`local/tokens/${tenant}`).split(': ')[1].trim() });
const repeat = (count, action) => Array.from({ length: count }, action);

describe('examples/verified-tenant.yaml, under plimsoll run', () => {
  let box, plimsoll, port, metricsPort, held;
  const ask = (headers, path = '/billing') => answerOf(port, path, headers);

  beforeEach(async () => {
    box = new Sandbox();
    held = [];
    [port, metricsPort] = await freePorts(2);
    let slices = example('local/endpoints.yaml');
    for (const pod of ['18099', '18100']) {
      const podPort = await box.serve(({ url, headers }, response) => {
        const tenant = headers['x-tenant-id'];
        const answer = () => response.end(`${tenant} at ${pod}`);
        if (url.endsWith('/hold')) held.push({ tenant, answer });
        else answer();
      });
      slices = slices.replace(pod, podPort);
    }
    box.write({
      'gateway.yaml': example('gateway.yaml').replace('8080', port),
      'services.yaml': example('services.yaml'),
      'endpoints.yaml': slices,
      'tenant.yaml': example('verified-tenant.yaml'),
    });
    plimsoll = box.plimsoll(['run', '.', '--admin-port', '0', '--metrics-port', `${metricsPort}`, '--workers', '1']);
    await plimsoll.until(() => plimsoll.stderr.includes('"serving"}\n'));
  });
  afterEach(() => box.close());

  it('takes the tenant from the token alone, keeps it on its pod, and limits its rate', async () => {
    expect(await ask({ 'x-tenant-id': 'acme' })).to.equal(401);
    const answers = [];
    for (let n = 0; n < 100 && answers.at(-1) !== 429; n++)
      answers.push(await ask({ ...as('acme'), 'x-tenant-id': `t${n}` }));
    expect(answers.pop()).to.equal(429);
    expect(answers).to.have.length.of.at.least(60);
    expect([...new Set(answers)].join()).to.match(/^acme at \d+$/);
    const other = await ask({ ...as('globex'), 'x-tenant-id': 'acme' });
    expect(other).to.match(/^globex at/);
    expect(other.split(' at ')[1]).not.to.equal(answers[0].split(' at ')[1]);
  });

  it("serves a tenant in its turn, ahead of another's flood", async () => {
    const queued = (count) =>
      plimsoll.until(async () =>
        new RegExp(`queue_length{.*billing.*} ${count}\n`).test(await answerOf(metricsPort, '/metrics')),
      );
    const flood = repeat(20, (_, n) => ask({ ...as('acme'), 'x-tenant-id': `t${n}` }, '/billing/hold'));
    await queued(12);
    const quiet = ask(as('globex'), '/billing/hold');
    await queued(13);
    for (let next = 0; next < 21; next++) {
      await plimsoll.until(() => held.length === Math.min(8 + next, 21));
      held[next].answer();
    }
    await Promise.all([quiet, ...flood]);
    expect(held.findIndex(({ tenant }) => tenant === 'globex')).to.be.within(8, 9);
  });

  it('answers 500 while the key set or the filter is missing, also where a backendRef names the filter', async () => {
    const [route, filter, policy, keys] = example('verified-tenant.yaml').split('---\n');
    const onBackend = route.replace(
      /( +filters: .*)\n.*\n/,
      '      backendRefs:\n        - name: billing-service\n          port: 8080\n    $1\n',
    );
    expect(onBackend).not.to.equal(route);
    for (const [documents, status] of [
      [[route, filter, policy], 500],
      [[onBackend, filter, policy, keys], 401],
      [[onBackend, policy, keys], 500],
      [[route, filter, policy, keys], 401],
    ]) {
      box.write({ 'tenant.yaml': documents.join('---\n') });
      await plimsoll.until(async () => {
        const answer = await ask({});
        expect(answer).to.be.oneOf([401, 500]);
        return answer === status;
      });
      expect(String(await ask(as('acme')))).to.match(status === 500 ? /^500$/ : /^acme at/);
    }
  });
});
