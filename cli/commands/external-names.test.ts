import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { gateway, route } from '../testing/manifests.ts';
import { answerOf, Sandbox } from '../testing/sandbox.ts';

// The hosts file has this name, so no DNS server is asked.
const SERVICE = `---
apiVersion: v1
kind: Service
metadata: { name: orders }
spec: { type: ExternalName, externalName: localhost }
`;

describe('an ExternalName Service in files', () => {
  let box, port;
  beforeEach(async () => {
    box = new Sandbox();
    const backend = await box.serve((_request, response) => response.end('outside'));
    port = await freePort();
    box.write({
      'app.yaml': gateway('public', port) + route().replace('port: 80', `port: ${backend}`) + SERVICE,
      'config.yaml': 'dataplane: { config: { external_names: [LocalHost.] } }',
    });
  });
  afterEach(() => box.close());

  it("passes check only with a config that allows it, which may be a release's values", async () => {
    box.write({
      'values.yaml': 'dataplane: { sessionPersistence: { existingSecret: key }, config: { external_names: ["*"] } }',
      'bad.yaml': 'dataplane: { config: { external_names: ["https://a.test"] } }',
    });
    const [plain, allowed, bad] = await Promise.all(
      [[], ['--config', 'values.yaml'], ['--config', 'bad.yaml']].map(
        (more) => box.plimsoll(['check', 'app.yaml', ...more]).ended,
      ),
    );
    expect([plain.code, allowed.code, bad.code]).to.eql([1, 0, 2]);
    expect(plain.stdout).to.include('to dataplane.config.external_names');
    expect(bad.stderr).to.match(/^bad\.yaml: error: dataplane\.config\.external_names\.0 must be a name such as/);
  });

  it('is explained, and served as soon as run says so', async () => {
    const explaining = box.plimsoll(['explain', `http://a.test:${port}`, '-f', 'app.yaml', '--config', 'config.yaml']);
    const ports = ['--admin-port', '0', '--metrics-port', '0', '--workers', '1'];
    const running = box.plimsoll(['run', 'app.yaml', '--config', 'config.yaml', ...ports]);
    await running.until(() => running.stderr.includes('"serving"'));
    expect(await answerOf(port)).to.equal('outside');
    expect(running.stderr).to.not.include('has no ready endpoint');
    expect((await explaining.ended).stdout).to.match(/^DNS +localhost is 127\.0\.0\.1/m);
    running.child.kill();
    expect((await running.ended).code).to.equal(0);
  });
});
