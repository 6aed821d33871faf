import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startGateway } from '../../testing/gateway.ts';
import { onTeardown } from '../../testing/teardown.ts';

/** A proxy whose access log is on. `lines` stops it, so that it has written them all. */
export async function startLogging(entries, settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'plimsoll-log-'));
  const file = join(folder, 'log');
  const accessLogFd = openSync(file, 'w');
  const gateway = await startGateway(entries, { accessLog: true, accessLogFd, ...settings });
  onTeardown(async () => {
    await gateway.drain();
    closeSync(accessLogFd);
    rmSync(folder, { recursive: true });
  });
  const written = () => readFileSync(file, 'utf8');
  async function lines() {
    await gateway.drain();
    return written()
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }
  return { ...gateway, written, lines };
}
