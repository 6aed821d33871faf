import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** Installs these tools if they are missing, and returns a PATH that finds them. */
export function pathWith(...tools: string[]): string {
  const installer = join(import.meta.dirname, 'tool');
  return execFileSync(installer, tools, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();
}
