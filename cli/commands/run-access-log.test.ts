import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { MAX_BACKLOG_BYTES } from '../../proxy/telemetry/access-log.ts';
import { gateway } from '../testing/manifests.ts';
import { answerOf, Sandbox } from '../testing/sandbox.ts';

const LONG = 'x'.repeat(1000);
const REQUEST = `GET /${LONG} HTTP/1.1\r\nhost: ${LONG}\r\n`;
/** Their lines are more than the backlog and the kernel's buffer hold together. */
const FLOOD = Math.ceil((1.5 * MAX_BACKLOG_BYTES) / REQUEST.length);

describe('plimsoll run with an access log that nobody reads', () => {
  let box;
  beforeEach(() => void (box = new Sandbox()));
  afterEach(() => box.close());

  it('serves on, counts the lines that it drops, resumes with whole lines, and can stop', async () => {
    const port = await freePort();
    box.write({ 'site.yaml': gateway('public', port), 'config.yaml': 'dataplane: { config: { access_log: true } }' });
    const ports = ['--admin-port', '0', '--metrics-port', '0'];
    const plimsoll = box.plimsoll(['run', 'site.yaml', '--config', 'config.yaml', '--workers', '1', ...ports]);
    const { child } = plimsoll;
    await plimsoll.until(() => plimsoll.stderr.includes('"serving"}\n'));
    const { metricsPort } = JSON.parse(/.*"serving"}/.exec(plimsoll.stderr)[0]);
    const dropped = async () => Number(/^plimsoll_access\w+ (\d+)/m.exec(await answerOf(metricsPort, '/metrics'))[1]);
    async function flood() {
      child.stdout.pause();
      const socket = connect(port, '127.0.0.1');
      socket.write(`${`${REQUEST}\r\n`.repeat(FLOOD - 1)}${REQUEST}connection: close\r\n\r\n`);
      expect((await text(socket)).match(/HTTP\/1.1 404/g)).to.have.length(FLOOD);
    }

    await flood();
    const lost = await dropped();
    expect(lost).to.be.above(0);
    child.stdout.resume();
    const lines = () => plimsoll.stdout.split('\n').slice(0, -1);
    await plimsoll.until(() => lines().length === FLOOD - lost);
    expect(lines().every((line) => JSON.parse(line).status === 404)).to.equal(true);

    await flood();
    child.kill();
    expect(await once(child, 'exit')).to.eql([0, null]);
    await plimsoll.ended;
    expect(plimsoll.stderr).to.include('lines of the access log were dropped');
  });
});
