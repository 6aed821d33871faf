import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { answerOf, ROOT, Sandbox } from '../cli/testing/sandbox.ts';
import { freePorts } from '../platform/testing/free-port.ts';

describe('the demo', () => {
  let box;
  beforeEach(() => (box = new Sandbox()));
  afterEach(() => box.close());

  /** Runs it on a copy of the examples whose only change is the ports: the Gateway's, then the backends'. */
  function startDemo(ports) {
    cpSync(join(ROOT, 'examples'), box.path('examples'), { recursive: true });
    const unused = [...ports];
    for (const file of ['examples/gateway.yaml', 'examples/local/endpoints.yaml']) {
      box.write({
        [file]: readFileSync(box.path(file), 'utf8').replaceAll(/port: \d+/g, () => `port: ${unused.shift()}`),
      });
    }
    return box.start(process.execPath, [
      join(ROOT, 'hack/demo.ts'),
      'examples',
      '--admin-port',
      '0',
      '--metrics-port',
      '0',
    ]);
  }

  it('prints curl lines that show what they promise, and stops cleanly', async () => {
    const ports = await freePorts(21);
    const demo = startDemo(ports);
    await demo.until(() => demo.stdout.includes('Ctrl-C'));
    const outputs = [];
    for (const line of demo.stdout.match(/^ {2}.*curl.*/gm)) {
      const { stdout } = await box.start('sh', ['-c', line]).ended;
      outputs.push(stdout.trim().split(/\n\s*/));
    }
    const [split, tenants, sticky, breaker, adaptive, light, heavy, usual, overload, anonymous, verified, snapshot] =
      outputs;

    expect(split).to.eql(['30 canary-v2-1', '70 stable-v1-1']);
    expect(tenants.slice(3)).to.have.length(3).and.eql(tenants.slice(0, 3));
    expect(new Set(tenants.map((line) => line.split(' ')[1])).size).to.be.above(1);
    expect(sticky).to.eql(Array(4).fill(sticky[0]));
    const withoutCookie = ['acme', 'globex', 'initech', 'hooli'].map((tenant) =>
      answerOf(ports[0], '/orders', { 'x-tenant-id': tenant }),
    );
    expect(new Set(await Promise.all(withoutCookie)).size).to.be.above(1);
    expect(new Set(breaker)).to.eql(new Set(['200', '503']));
    const countOf = (pod, lines) => Number.parseInt(lines.find((line) => line.endsWith(pod)));
    expect(countOf('search-service-3', adaptive)).to.be.within(1, 25);
    expect(countOf('catalog-service-1', light)).to.be.above(20);
    expect(heavy.map((line) => line.split(' ')[1])).to.eql([1, 2, 3].map((pod) => `catalog-service-${pod}`));
    expect(usual).to.eql(['50 checkout-service-1']);
    // How long they wait depends on the machine.
    expect(overload.toSorted().join('')).to.match(/^(acme [\d.]+ s){3}(globex [\d.]+ s){3}$/);
    expect(anonymous).to.eql(['401']);
    expect(verified.filter((line) => line.includes('billing-service')).join()).to.match(
      /^(6\d|70) billing-service-\d$/,
    );
    expect(snapshot.join('')).to.include('orders-lb-policy');
    const [link] = demo.stdout.match(/(?<=^ {2})http:\S+$/m);
    expect(await (await fetch(link)).text()).to.include('<title>Plimsoll</title>');

    demo.child.kill('SIGINT');
    expect((await demo.ended).code).to.equal(0);
    expect(await answerOf(ports[0])).to.equal('ECONNREFUSED');
  });

  for (const [index, file] of ['gateway.yaml', 'endpoints.yaml'].entries()) {
    it(`names a taken port, and its line in ${file}`, async () => {
      const taken = await box.serve(() => {});
      const { code, stderr } = await startDemo((await freePorts(21)).with(index, taken)).ended;
      expect(code).to.equal(1);
      expect(stderr)
        .to.include(`port ${taken}`)
        .and.match(new RegExp(`${file}:\\d+`));
    });
  }
});
