import type { Path } from '../../crds/validate.ts';
import { isError, type Finding } from '../finding.ts';
import { MAX_FILE_ERRORS } from './limits.ts';
import { findingAt, type Manifest, type WrittenIngress } from './manifest.ts';
import { ContextChanged, rereadSections, type Source } from './rereading.ts';
import { readSections, type Reading, type Section } from './sections.ts';

export interface ParsedFile {
  readonly manifests: readonly Manifest[];
  readonly ingresses?: readonly WrittenIngress[];
  readonly findings: readonly Finding[];
  /** It holds no document, of any kind. */
  readonly blank: boolean;
  /** For reading its next version. Absent if it has an error. */
  readonly source?: Source;
}

function locator(file: string, line: number, lineOf: Reading['lineOf']): Manifest['locate'] {
  return (path: Path) => `${file}:${line + lineOf(path)}`;
}

function located({ kind, key, title, object }: NonNullable<Reading['stored']>, locate: Manifest['locate']): Manifest {
  return { kind, key, title, object, locate } as Manifest;
}

function collect(file: string, text: string, read: Iterable<Section>): ParsedFile {
  const [manifests, findings, sections]: [Manifest[], Finding[], Section[]] = [[], [], []];
  const ingresses: WrittenIngress[] = [];
  let errors = 0;
  for (const section of read) {
    sections.push(section);
    for (const { stored, ingress, problems, lineOf } of section.readings) {
      const locate = locator(file, section.line, lineOf);
      if (stored) manifests.push(located(stored, locate));
      if (ingress) ingresses.push({ written: ingress, locate });
      for (const problem of problems) {
        if (problem.severity === 'error' && ++errors > MAX_FILE_ERRORS) {
          const message = `has more than ${MAX_FILE_ERRORS} errors; the rest are not shown`;
          return {
            manifests,
            findings: [...findings.filter(isError), { severity: 'error', place: file, message }],
            blank: false,
          };
        }
        findings.push(findingAt({ locate }, problem.severity, problem));
      }
    }
  }
  const source = errors > 0 ? undefined : { text, sections };
  return { manifests, ingresses, findings, blank: sections.length === 0, source };
}

/**
 * `named`: the file was named on the command line, so every document in it must be a manifest. With `before`, an earlier
 * version of the file, it parses little more than what has changed, and most other objects keep their identity.
 */
export function readManifests(file: string, text: string, named: boolean, before?: Source): ParsedFile {
  try {
    if (before) return collect(file, text, rereadSections(before, text, named));
  } catch (error) {
    if (!(error instanceof ContextChanged)) throw error;
  }
  return collect(file, text, readSections(text, named));
}
