import { createReadStream, readdirSync, statSync, type BigIntStats } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { KINDS } from '../../operator/translate/translation.ts';
import { isShortage } from '../../platform/shortage.ts';
import { plainMessage, decodeText } from '../../platform/text-file.ts';
import type { Finding } from '../finding.ts';
import { MAX_FILE_BYTES } from './limits.ts';

const MANIFEST_NAME = /\.(ya?ml|json)$/i;
const STANDARD_INPUT = '-';
const LARGE_FILE_BYTES = 2 ** 20;

export interface ManifestFile {
  readonly path: string;
  /** It was named on the command line, rather than found in a folder. */
  readonly named: boolean;
  /** Changes whenever the content may have changed. */
  readonly stamp: string;
  /** When it was listed. A pipe has none. */
  readonly size: number;
}

export interface Listing {
  readonly files: readonly ManifestFile[];
  /** Those that were read, and those of the named paths. */
  readonly folders: ReadonlySet<string>;
  readonly findings: readonly Finding[];
}

export function cannotRead(place: string, error: unknown): Finding {
  return { severity: 'error', place, message: `cannot be read: ${plainMessage(error)}` };
}

/** A pipe can be read only once, so its stamp never changes. */
function stampOf(stats: BigIntStats): string {
  return stats.isFile() ? `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}` : '';
}

/** Hidden names include editors' temporary files, and the `..data` folders of a mounted ConfigMap. */
function isIgnored(name: string): boolean {
  return name.startsWith('.') || name === 'node_modules';
}

/** Follows links, and lists each file once. Throws only when the system is short of descriptors or memory. */
export function listFiles(paths: readonly string[]): Listing {
  const files: ManifestFile[] = [];
  const findings: Finding[] = [];
  const folders = new Set<string>();
  const seen = new Set<string>();

  const visit = (path: string, named: boolean): void => {
    const wanted = named || MANIFEST_NAME.test(path);
    if (named) folders.add(dirname(path));
    try {
      const stats = statSync(path, { bigint: true, throwIfNoEntry: wanted });
      if (!stats || !(wanted || stats.isDirectory())) return;
      // Reading a pipe that nobody writes to would wait forever.
      if (!(named || stats.isDirectory() || stats.isFile())) throw new Error('it is a pipe, socket or device');
      const identity = `${stats.dev} ${stats.ino}`;
      if (seen.has(identity)) return;
      seen.add(identity);
      if (!stats.isDirectory())
        return void files.push({ path, named, stamp: stampOf(stats), size: Number(stats.size) });
      folders.add(path);
      // Joined once, since `run` lists every file again and again.
      const prefix = join(path, '_').slice(0, -1);
      for (const name of readdirSync(path).toSorted()) if (!isIgnored(name)) visit(prefix + name, false);
    } catch (error) {
      if (isShortage(error)) throw error;
      findings.push(cannotRead(path, error));
    }
  };

  for (const path of new Set(paths)) {
    if (path === STANDARD_INPUT) files.push({ path, named: true, stamp: '', size: 0 });
    else visit(path, true);
  }
  return { files, folders, findings };
}

/** Stops just past the limit, which `textOf` then refuses. */
export async function readBytes({ path, size }: ManifestFile): Promise<Buffer> {
  // Joining chunks would take twice the memory, and so bring on a full garbage collection sooner.
  if (size > LARGE_FILE_BYTES && size <= MAX_FILE_BYTES) return readFile(path);
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of path === STANDARD_INPUT ? process.stdin : createReadStream(path)) {
    chunks.push(chunk as Buffer);
    if ((length += (chunk as Buffer).length) > MAX_FILE_BYTES) break;
  }
  return Buffer.concat(chunks);
}

export function textOf(bytes: Buffer): string {
  if (bytes.length <= MAX_FILE_BYTES) return decodeText(bytes);
  throw new Error(`it is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB; split it into several files`);
}

/** A manifest with an error in it still matches at least one of these. */
const SIGNS_OF_MANIFEST = [
  /^(apiVersion|kind)\b/im,
  /\bapiVersion["']?\s*:\s*["']?([\w.-]+\/)?v\d/i,
  new RegExp(`\\bkind["']?\\s*:\\s*["']?(List|${KINDS.join('|')})\\b`, 'i'),
];

/** Whether a file that has errors was meant to be a manifest. Works for UTF-16 too. */
export function resemblesManifest(bytes: Buffer): boolean {
  const text = bytes.toString('latin1').replaceAll('\0', '');
  return SIGNS_OF_MANIFEST.some((sign) => sign.test(text)) || (/^metadata:/m.test(text) && /^spec:/m.test(text));
}
