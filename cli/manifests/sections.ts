import { LineCounter } from 'yaml';
import type { Path } from '../../crds/validate.ts';
import { isRecord } from '../../snapshot/shape.ts';
import { parseDocuments, type SourceDocument } from './documents.ts';
import { readObject, refusal, type Verdict } from './objects.ts';
import { LimitError, ParseError } from './syntax.ts';

export const OVER_A_LIMIT = 'over a limit';

/** A List with fewer items is one section. */
export const LONG_LIST = 64;

/** One object, or one error. */
export interface Reading extends Verdict {
  /** The line of a field, counted from its section's line. */
  readonly lineOf: (path: Path) => number;
}

/** A document, or an item of a long List: what is read again, or kept, as a whole. It ends where the next one starts. */
export interface Section {
  readonly start: number;
  readonly line: number;
  /** All that its meaning depends on, beside its own text. Without one, it is always read again. */
  readonly context: string | undefined;
  readonly aliasedValues: number;
  readonly readings: readonly Reading[];
}

type Fields = Record<string, unknown>;
/** What was found at a path of a document. */
type Found = readonly [Path, Verdict];

const NOT_AN_OBJECT = refusal([
  { path: [], message: 'not a Kubernetes object: it needs apiVersion, kind and metadata' },
]);

function looksLikeObject(value: unknown): value is Fields {
  return isRecord(value) && ['kind', 'metadata', 'spec', 'items'].some((field) => field in value);
}

function isList(value: unknown): value is Fields & { kind: string; items: unknown[] } {
  return isRecord(value) && typeof value.kind === 'string' && value.kind.endsWith('List') && Array.isArray(value.items);
}

function readItem(value: unknown, implied: Fields): Verdict {
  if (!looksLikeObject(value)) return NOT_AN_OBJECT;
  if (isList(value)) return refusal([{ path: ['kind'], message: 'a List cannot hold another' }]);
  return readObject({ ...implied, ...value });
}

function readSingle(value: unknown, named: boolean): Verdict {
  if (!looksLikeObject(value)) {
    // A folder may also hold Helm values or the data plane's config.
    return named || (Array.isArray(value) && value.some(looksLikeObject)) ? NOT_AN_OBJECT : { problems: [] };
  }
  const isBadList = value.kind === 'List' && value.items !== null;
  return isBadList ? refusal([{ path: ['items'], message: 'must be a list of objects' }]) : readObject(value);
}

/** The spaces and dash before an item. They decide how its later lines must be indented. */
function indentAt(text: string, offset: number): string {
  let start = offset;
  while (start > 0 && ' \t-'.includes(text[start - 1]!)) start--;
  return text.slice(start, offset);
}

function sectionAt(
  lines: LineCounter,
  offsetOf: SourceDocument['offsetOf'],
  { start, context, aliasedValues }: Pick<Section, 'start' | 'context' | 'aliasedValues'>,
  found: readonly Found[],
): Section {
  const { line } = lines.linePos(start);
  const readings = found.map(([at, { stored, ingress, problems }]) => ({
    stored,
    ingress,
    problems,
    lineOf: (path: Path) => lines.linePos(offsetOf([...at, ...path])).line - line,
  }));
  return { start, line, context, aliasedValues, readings };
}

function errorSection(lines: LineCounter, error: ParseError): Section {
  const message = `${error instanceof LimitError ? OVER_A_LIMIT : 'not valid YAML or JSON'}: ${error.message}`;
  const { offset } = error;
  const place = { start: offset, context: undefined, aliasedValues: 0 };
  return sectionAt(lines, () => offset, place, [[[], refusal([{ path: [], message }])]]);
}

/**
 * `named`: the file was named on the command line, so every document in it must be a manifest. A List counts as long
 * if one of its items starts at an offset in `cuts`.
 */
export function* readSections(text: string, named: boolean, cuts?: ReadonlySet<number>): Generator<Section> {
  const lines = new LineCounter();
  for (const document of parseDocuments(text, lines)) {
    if (document instanceof ParseError) {
      yield errorSection(lines, document);
      continue;
    }
    const { value, start, itemStarts, aliasedValues, offsetOf } = document;
    const whole = { start, context: 'document', aliasedValues };
    if (!isList(value)) {
      yield sectionAt(lines, offsetOf, whole, [[[], readSingle(value, named)]]);
      continue;
    }
    // The items of a typed list, such as the API's own `ServiceList`, may omit their kind.
    const implied =
      value.kind === 'List' ? {} : { apiVersion: value.apiVersion, kind: value.kind.replace(/List$/, '') };
    const found = value.items.map((item, index): Found => [['items', index], readItem(item, implied)]);
    if (itemStarts.length < LONG_LIST && !itemStarts.some((offset) => cuts?.has(offset))) {
      yield sectionAt(lines, offsetOf, whole, found);
      continue;
    }
    const [header, last] = [JSON.stringify(implied), itemStarts.length - 1];
    for (const [index, offset] of itemStarts.slice(0, last).entries()) {
      const place = { start: offset, context: header + indentAt(text, offset), aliasedValues: 0 };
      yield sectionAt(lines, offsetOf, place, [found[index]!]);
    }
    // The items whose ends are not known, and the rest of the document.
    yield sectionAt(
      lines,
      offsetOf,
      { start: itemStarts[last]!, context: undefined, aliasedValues },
      found.slice(last),
    );
  }
}
