import { createReadStream, readdirSync, statSync, type BigIntStats } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { getSystemErrorMap } from 'node:util';
import type { Finding } from '../finding.ts';

const MAX_FILE_MIB = 16;
const MANIFEST_NAME = /\.(ya?ml|json)$/i;
const STANDARD_INPUT = '-';

export interface ManifestFile {
  readonly path: string;
  /** It was named on the command line, rather than found in a folder. */
  readonly named: boolean;
  /** Changes when its content may have. */
  readonly stamp: string;
}

export interface Listing {
  readonly files: readonly ManifestFile[];
  readonly findings: readonly Finding[];
}

export function cannotRead(place: string, error: unknown): Finding {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return { severity: 'error', place, message: `cannot be read: ${getSystemErrorMap().get(errno)?.[1] ?? message}` };
}

/** A pipe can be read only once, so its stamp never changes. */
function stampOf(stats: BigIntStats): string {
  return stats.isFile() ? `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}` : '';
}

/** Hidden names cover editors' scratch files, and the `..data` folders behind a mounted ConfigMap's links. */
function isIgnored(name: string): boolean {
  return name.startsWith('.') || name === 'node_modules';
}

/** Follows links, and lists each file once however many ways lead to it. */
export function listFiles(paths: readonly string[]): Listing {
  const files: ManifestFile[] = [];
  const findings: Finding[] = [];
  const seen = new Set<string>();

  const visit = (path: string, named: boolean): void => {
    const wanted = named || MANIFEST_NAME.test(path);
    try {
      const stats = statSync(path, { bigint: true, throwIfNoEntry: wanted });
      if (!stats || !(named || stats.isDirectory() || (wanted && stats.isFile()))) return;
      const identity = `${stats.dev} ${stats.ino}`;
      if (seen.has(identity)) return;
      seen.add(identity);
      if (!stats.isDirectory()) files.push({ path, named, stamp: stampOf(stats) });
      else for (const name of readdirSync(path).toSorted()) if (!isIgnored(name)) visit(join(path, name), false);
    } catch (error) {
      findings.push(cannotRead(path, error));
    }
  };

  for (const path of new Set(paths)) {
    if (path === STANDARD_INPUT) files.push({ path, named: true, stamp: '' });
    else visit(path, true);
  }
  return { files, findings };
}

export async function readText(path: string): Promise<string> {
  const limit = MAX_FILE_MIB * 2 ** 20;
  const bytes = await buffer(createReadStream(path, { end: limit, ...(path === STANDARD_INPUT && { fd: 0 }) }));
  if (bytes.length > limit) throw new Error(`it is larger than ${MAX_FILE_MIB} MiB; split it into several files`);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not UTF-8 text; save it as UTF-8');
  }
}
