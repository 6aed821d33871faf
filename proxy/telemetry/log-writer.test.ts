import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { onTeardown, teardown } from '../testing/teardown.ts';

const PROGRAM = `
  import { writeSync } from 'node:fs';
  import { LogWriter } from ${JSON.stringify(import.meta.resolve('./log-writer.ts'))};
  const writer = new LogWriter(process.stdout.fd, { warn: (_fields, message) => writeSync(3, message) });
  writer.write(Buffer.alloc(4 << 20, 'line\\n'));
  await writer.close();`;

describe("the access log's writer", () => {
  afterEach(teardown);

  (process.platform === 'linux' ? it : it.skip)('gives up on a terminal that takes nothing', async () => {
    // script(1) gives the program a terminal, and stops reading it once its own output is full.
    const command = '"$NODE" --input-type=module --eval "$PROGRAM"';
    const child = spawn('script', ['--quiet', '--command', command, '/dev/null'], {
      env: { ...process.env, SHELL: '/bin/sh', NODE: process.execPath, PROGRAM },
      stdio: ['pipe', 'pipe', 'inherit', 'pipe'],
    });
    onTeardown(() => child.kill('SIGKILL'));
    const [message] = await once(child.stdio[3], 'data');
    expect(String(message)).to.equal('lines of the access log were dropped');
  });

  it('begins a new line after one that a full file cut short', () => {
    const folder = mkdtempSync(join(tmpdir(), 'log-'));
    onTeardown(() => rmSync(folder, { recursive: true }));
    const program = `
      import { ftruncateSync, openSync } from 'node:fs';
      import { LogWriter } from ${JSON.stringify(import.meta.resolve('./log-writer.ts'))};
      const fd = openSync('log', 'a');
      const writer = new LogWriter(fd, { warn() {} });
      writer.write(Buffer.from('x'.repeat(5000) + '\\n'));
      writer.write(Buffer.from('lost\\n'));
      await writer.close();
      ftruncateSync(fd, 3);
      writer.write(Buffer.from('whole\\n'));
      await writer.close();
      console.log(writer.backlog.dropped);`;
    const limited = ['-c', 'ulimit -f 1 && exec "$0" --input-type=module --eval "$1"', process.execPath, program];
    const dropped = execFileSync('sh', limited, { cwd: folder, encoding: 'utf8' });
    expect([readFileSync(join(folder, 'log'), 'utf8'), dropped]).to.eql(['xxx\nwhole\n', '2\n']);
  });
});
