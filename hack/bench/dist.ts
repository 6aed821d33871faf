import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

export const ROOT = join(import.meta.dirname, '../..');

/** The command as it ships. Stripping types from the source would cost memory that no user pays. */
export const PLIMSOLL = [process.execPath, join(ROOT, 'dist/cli/main.js')];

export function compile(): void {
  const tsc = join(ROOT, 'node_modules/.bin/tsc');
  execFileSync(tsc, ['--project', 'tsconfig.build.json', '--noCheck'], { cwd: ROOT, stdio: 'inherit' });
}

/** A compiled module, by its path without the extension. */
export function fromDist<Module>(path: string): Promise<Module> {
  return import(join(ROOT, 'dist', `${path}.js`)) as Promise<Module>;
}
