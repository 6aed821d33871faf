import { isDeepStrictEqual } from 'node:util';
import { outlastShortage } from '../../platform/shortage.ts';
import { isError, UnreadableInput, type Finding } from '../finding.ts';
import { cannotRead, listFiles, readText, type ManifestFile } from './files.ts';
import { titleOf, type Manifest } from './manifest.ts';
import { readManifests, type Reading } from './reading.ts';

export interface ManifestSet {
  /** By `titleOf`, in the files' order. */
  readonly manifests: ReadonlyMap<string, Manifest>;
  readonly warnings: readonly Finding[];
  /** No file holds a document, of any kind. */
  readonly blank: boolean;
}

interface Known {
  readonly stamp: string;
  readonly reading: Reading;
  /** The latest reading without an error. */
  readonly lastGood: Reading | undefined;
}

async function readFile(
  { path, named }: ManifestFile,
  lastGood: Reading | undefined,
  refusesEmpty: boolean,
): Promise<Reading> {
  let text: string;
  try {
    text = await outlastShortage(() => readText(path));
  } catch (error) {
    return { manifests: [], findings: [cannotRead(path, error)], blank: true };
  }
  if (text.trim() !== '') return readManifests(path, text, named);
  // `helm template > file` empties the file long before it fills it, and for good if it fails.
  if (lastGood?.manifests.length) {
    const message = 'is empty, so what it last held stays; delete the file to remove that';
    return { ...lastGood, findings: [{ severity: 'warning', place: path, message }] };
  }
  const severity = named && refusesEmpty ? 'error' : 'warning';
  const message = 'is empty; fill it in or leave it out';
  return { manifests: [], findings: [{ severity, place: path, message }], blank: true };
}

/** An exact repeat, as of a Namespace at the top of every file, is harmless. Between versions we do not guess. */
function checkRepeat(first: Manifest, again: Manifest): Finding[] {
  if (isDeepStrictEqual(first.object, again.object)) return [];
  const message = `${titleOf(again)} is already defined differently at ${first.locate([])}; remove or rename one`;
  return [{ severity: 'error', place: again.locate([]), message }];
}

/** Reads the manifests under some paths, again and again, parsing only the files that changed. */
export class ManifestLoader {
  readonly #paths: readonly string[];
  readonly #refusesEmpty: boolean;
  #readings = new Map<string, Known>();

  /** `refusesEmpty`: a named file that is empty is an error, as in a pipeline whose earlier step has failed. */
  constructor(paths: readonly string[], { refusesEmpty = false } = {}) {
    this.#paths = paths;
    this.#refusesEmpty = refusesEmpty;
  }

  /** Throws `UnreadableInput`, with every error in every file. */
  async load(): Promise<ManifestSet> {
    const listing = await outlastShortage(() => listFiles(this.#paths));
    const earlier = this.#readings;
    // What cannot be listed is not removed, so its content must still be known if it comes back empty.
    this.#readings = new Map(listing.findings.length > 0 ? earlier : []);
    const manifests = new Map<string, Manifest>();
    const groups = [listing.findings];

    for (const file of listing.files) {
      const known = earlier.get(file.path);
      const reading =
        known?.stamp === file.stamp ? known.reading : await readFile(file, known?.lastGood, this.#refusesEmpty);
      const lastGood = reading.findings.some(isError) ? known?.lastGood : reading;
      this.#readings.set(file.path, { stamp: file.stamp, reading, lastGood });
      groups.push(reading.findings);
      for (const manifest of reading.manifests) {
        const first = manifests.get(titleOf(manifest));
        if (first) groups.push(checkRepeat(first, manifest));
        else manifests.set(titleOf(manifest), manifest);
      }
    }

    const findings = groups.flat();
    if (findings.some(isError)) throw new UnreadableInput(findings.filter(isError));
    return { manifests, warnings: findings, blank: [...this.#readings.values()].every(({ reading }) => reading.blank) };
  }
}
