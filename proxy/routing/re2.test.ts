import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { describe, it } from 'mocha';

const PROGRAM = `
  import { closeSync, openSync } from 'node:fs';
  import { loadRe2For, re2 } from '${new URL('re2.ts', import.meta.url)}';
  const held = [];
  try { for (;;) held.push(openSync('/dev/null')); } catch {}
  setTimeout(() => held.splice(0).forEach((fd) => closeSync(fd)), 50);
  await loadRe2For([null, { rules: [{ matches: [{ path: { type: 'PathPrefix' } }] }] }]);
  const withoutPattern = held.length > 0;
  await loadRe2For([{ rules: [{ matches: [{ path: { type: 'RegularExpression' } }] }] }]);
  console.log(withoutPattern, held.length, re2().RE2JS.matches('a+', 'aa'));`;

describe('the first route with a pattern', () => {
  it('waits while there is no descriptor to load RE2 with', async () => {
    const command = ['-c', 'ulimit -n 100 && exec "$@"', 'sh', process.execPath, '--input-type=module', '-e', PROGRAM];
    expect((await promisify(execFile)('sh', command, { env: { NO_COLOR: '1' } })).stdout).to.equal('true 0 true\n');
  });
});
