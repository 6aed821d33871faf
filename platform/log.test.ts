import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { MAX_LOG_BACKLOG_BYTES } from './standard-error.ts';
import { until } from './testing/until.ts';

const LINES = 20_000;

describe('the log, while nobody reads it', () => {
  let child;
  afterEach(() => child.kill());

  /** Logs 20 MB, and resolves once the event loop has turned after that. `ending` runs when its input closes. */
  async function flood(ending) {
    const script = `
      import { createLogger } from ${JSON.stringify(import.meta.resolve('./log.ts'))};
      const log = createLogger();
      for (let n = 0; n < ${LINES}; n++) log.info({ n }, 'é'.repeat(500));
      setImmediate(() => console.log('alive'));
      process.stdin.resume().on('end', () => { log.error('last words'); ${ending} });`;
    child = spawn(process.execPath, ['--input-type=module', '--eval', script]);
    await once(child.stdout, 'data');
  }

  for (const ending of ['', 'process.exit(1)', 'throw new Error()']) {
    it(`blocks nothing, counts what it drops, and keeps the last words before ${ending || 'a plain end'}`, async () => {
      await flood(`console.log('ending'); ${ending}`);
      await once(child.stdin.end() && child.stdout, 'data');
      const output = await text(child.stderr);
      const entries = output.match(/^\{.*/gm).map((line) => JSON.parse(line));
      const kept = entries.flatMap(({ n }) => n ?? []);
      expect(entries.at(-1).msg).to.equal('last words');
      expect(kept).to.eql(kept.toSorted((a, b) => a - b));
      expect(entries.reduce((sum, { lines = 0 }) => sum + lines, kept.length)).to.equal(LINES);
      expect(Buffer.byteLength(output)).to.be.below(3 * MAX_LOG_BACKLOG_BYTES);
    });
  }

  it('catches up when the reader returns', async () => {
    await flood('');
    let output = '';
    child.stderr.on('data', (chunk) => (output += chunk));
    expect(await until(() => output.includes(`"n":${LINES - 1},`))).to.equal(true);
  });

  for (const reader of ['never returns', 'has gone']) {
    it(`lets the process end if the reader ${reader}`, async () => {
      await flood('');
      if (reader === 'has gone') child.stderr.destroy();
      child.stdin.end();
      expect(await once(child, 'exit')).to.eql([0, null]);
    });
  }
});
