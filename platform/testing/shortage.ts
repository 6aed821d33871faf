import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** Runs `steps` in a process that has no descriptor left, until it sets `freed` and closes one. */
export async function printedWithoutDescriptors(imports, steps) {
  const program = `
    import { closeSync, openSync } from 'node:fs';
    ${imports}
    process.stdout.write("");
    let last;
    let freed = false;
    try { for (;;) last = openSync('/dev/null'); } catch {}
    setTimeout(() => ((freed = true), closeSync(last)), 50);
    ${steps}`;
  const command = ['-c', 'ulimit -n 100 && exec "$@"', 'sh', process.execPath, '--input-type=module', '-e', program];
  return (await promisify(execFile)('sh', command, { env: { NO_COLOR: '1' } })).stdout;
}
