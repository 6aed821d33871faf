import { isDeepStrictEqual } from 'node:util';
import { outlastShortage } from '../../platform/shortage.ts';
import { isError, UnreadableInput, type Finding } from '../finding.ts';
import {
  cannotRead,
  listFiles,
  readBytes,
  resemblesManifest,
  textOf,
  type Listing,
  type ManifestFile,
} from './files.ts';
import { MAX_FILE_BYTES } from './limits.ts';
import type { Manifest, WrittenIngress } from './manifest.ts';
import { readManifests, type ParsedFile } from './reading.ts';
import { OVER_A_LIMIT } from './sections.ts';

export interface ManifestSet {
  /** By title, in the files' order. */
  readonly manifests: ReadonlyMap<string, Manifest>;
  readonly ingresses: readonly WrittenIngress[];
  readonly warnings: readonly Finding[];
  /** No file holds a document, of any kind. */
  readonly blank: boolean;
}

interface CachedFile {
  readonly stamp: string;
  readonly parsed: ParsedFile;
  /** The latest version that had no error. */
  readonly lastGood: ParsedFile | undefined;
}

function unreadable(path: string, error: unknown): ParsedFile {
  return { manifests: [], findings: [cannotRead(path, error)], blank: true };
}

/** A folder may hold files of other tools, such as JSON with comments. Errors in those are ignored. */
async function readFile(
  file: ManifestFile,
  lastGood: ParsedFile | undefined,
  refusesEmpty: boolean,
): Promise<ParsedFile> {
  let bytes: Buffer;
  try {
    bytes = await outlastShortage(() => readBytes(file));
  } catch (error) {
    return unreadable(file.path, error);
  }
  const parsed = readContent(file, bytes, lastGood, refusesEmpty);
  if (file.named || !parsed.findings.some(isError) || lastGood?.manifests.length) return parsed;
  return isOtherToolsFile(bytes, parsed) ? { manifests: [], findings: [], blank: parsed.blank } : parsed;
}

/** A file over a limit is an error even if it is another tool's, unless it is JSON, such as a lock file. */
function isOtherToolsFile(bytes: Buffer, { findings }: ParsedFile): boolean {
  if (bytes.length > MAX_FILE_BYTES || resemblesManifest(bytes)) return false;
  const isJson = /^[\s[]*\{\s*"/.test(bytes.toString('latin1', 0, 100));
  return isJson || !findings.some(({ message }) => message.startsWith(OVER_A_LIMIT));
}

function readContent(
  { path, named }: ManifestFile,
  bytes: Buffer,
  lastGood: ParsedFile | undefined,
  refusesEmpty: boolean,
): ParsedFile {
  let text: string;
  try {
    text = textOf(bytes);
  } catch (error) {
    return unreadable(path, error);
  }
  if (text.trim() !== '') return readManifests(path, text, named, lastGood?.source);
  // `helm template > file` empties the file long before it fills it, and leaves it empty if it fails.
  if (lastGood?.manifests.length) {
    const message = 'is empty, so its previous objects are kept; delete the file to remove them';
    return { ...lastGood, findings: [{ severity: 'warning', place: path, message }] };
  }
  const severity = named && refusesEmpty ? 'error' : 'warning';
  const message = 'is empty; fill it in or leave it out';
  return { manifests: [], findings: [{ severity, place: path, message }], blank: true };
}

/** An exact repeat, such as a Namespace at the top of every file, is allowed. Two different versions are not. */
function checkRepeat(first: Manifest, again: Manifest): Finding[] {
  if (isDeepStrictEqual(first.object, again.object)) return [];
  const message = `${again.title} is already defined differently at ${first.locate([])}; remove or rename one`;
  return [{ severity: 'error', place: again.locate([]), message }];
}

/** Reads the manifests under some paths. Each later load parses only what has changed. */
export class ManifestLoader {
  readonly #paths: readonly string[];
  readonly #refusesEmpty: boolean;
  #files = new Map<string, CachedFile>();

  /** `refusesEmpty`: a named file that is empty is an error, as in a pipeline whose earlier step has failed. */
  constructor(paths: readonly string[], { refusesEmpty = false } = {}) {
    this.#paths = paths;
    this.#refusesEmpty = refusesEmpty;
  }

  /** `listed`: a recent listing of the paths. Throws `UnreadableInput`, with every error in every file. */
  async load(listed?: Listing): Promise<ManifestSet> {
    const listing = listed ?? (await outlastShortage(() => listFiles(this.#paths)));
    const earlier = this.#files;
    // Remember the files that could not be listed, in case they come back empty.
    this.#files = new Map(listing.findings.length > 0 ? earlier : []);
    const manifests = new Map<string, Manifest>();
    const groups = [listing.findings];

    for (const file of listing.files) {
      const cached = earlier.get(file.path);
      const current = cached?.stamp === file.stamp ? cached : await this.#read(file, cached?.lastGood);
      this.#files.set(file.path, current);
      groups.push(current.parsed.findings);
      for (const manifest of current.parsed.manifests) {
        const first = manifests.get(manifest.title);
        if (first) groups.push(checkRepeat(first, manifest));
        else manifests.set(manifest.title, manifest);
      }
    }

    const findings = groups.flat();
    if (findings.some(isError)) throw new UnreadableInput(findings.filter(isError));
    const files = [...this.#files.values()].map(({ parsed }) => parsed);
    const ingresses = files.flatMap((parsed) => parsed.ingresses ?? []);
    return { manifests, ingresses, warnings: findings, blank: files.every(({ blank }) => blank) };
  }

  async #read(file: ManifestFile, lastGood: ParsedFile | undefined): Promise<CachedFile> {
    const parsed = await readFile(file, lastGood, this.#refusesEmpty);
    return { stamp: file.stamp, parsed, lastGood: parsed.findings.some(isError) ? lastGood : parsed };
  }
}
