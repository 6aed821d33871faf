import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  type Document,
  type ErrorCode,
  type Tags,
} from 'yaml';
import type { Path } from '../../crds/validate.ts';
import type { Finding } from '../finding.ts';

/** Room for honest reuse, and none for aliases that multiply each other into gigabytes. */
const MAX_ALIAS_EXPANSIONS = 10_000;

const PLAINER: Partial<Record<ErrorCode, string>> = {
  MULTILINE_IMPLICIT_KEY: 'expected "field: value" with a plain space after the colon, or a comment that starts with #',
  BLOCK_AS_IMPLICIT_KEY: 'a value runs into another "field:"; check the indentation, or put the value in quotes',
  TAG_RESOLVE_FAILED: 'a value that starts with ! must be in quotes',
  DUPLICATE_KEY: 'this field is given twice; remove one, or put --- between two objects',
};

export interface SourceDocument {
  readonly value: unknown;
  /** `file:line` of a field, or of the nearest thing around it that is written down. */
  readonly locate: (path: Path) => string;
}

/** Kubernetes reads YAML 1.1, where `yes` is a boolean, but leaves dates, `12:30` and `e2` as text. */
function asKubernetesReads(tags: Tags): Tags {
  return tags.filter(
    (tag) => typeof tag === 'string' || !(tag.tag.endsWith(':timestamp') || ['TIME', 'EXP'].includes(tag.format ?? '')),
  );
}

/** The node that a step leads to, and the node that marks its line: for a field, the key. */
function stepInto(document: Document, from: unknown, step: Path[number]): { node: unknown; mark: unknown } | undefined {
  const node = isAlias(from) ? from.resolve(document) : from;
  if (isSeq(node) && typeof step === 'number') return { node: node.items[step], mark: node.items[step] };
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.source === step) : undefined;
  return pair && { node: pair.value, mark: pair.key };
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const next = stepInto(document, node, step);
    if (!next) break;
    node = next.node;
    if (isNode(next.mark)) offset = next.mark.range?.[0] ?? offset;
  }
  return offset;
}

/** The parser puts what it quotes from the text after a colon. */
function withoutQuotation({ message }: Error): string {
  return message.replace(/: .*/s, '');
}

/** Parses YAML, or JSON as the YAML that it is. Findings never show the text's lines, which may hold keys. */
export function parseDocuments(file: string, text: string): { documents: SourceDocument[]; findings: Finding[] } {
  const lineCounter = new LineCounter();
  const placeOf = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const documents: SourceDocument[] = [];
  const findings: Finding[] = [];
  const refuse = (offset: number, cause: string): void => {
    findings.push({ severity: 'error', place: placeOf(offset), message: `not valid YAML or JSON: ${cause}` });
  };

  const options = { version: '1.1', customTags: asKubernetesReads, prettyErrors: false, logLevel: 'error' } as const;
  // A lone carriage return ends a line in YAML, but not for this parser.
  for (const document of parseAllDocuments(text.replace(/\r(?!\n)/g, '\n'), { ...options, lineCounter })) {
    // Errors after the first mostly follow from it. An unknown tag, such as an unquoted `!x`, would lose its value.
    const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
    if (error) {
      refuse(error.pos[0], PLAINER[error.code] ?? withoutQuotation(error));
      continue;
    }
    try {
      const value: unknown = document.toJS({ maxAliasCount: MAX_ALIAS_EXPANSIONS });
      if (value !== null) documents.push({ value, locate: (path) => placeOf(offsetOf(document, path)) });
    } catch (cause) {
      refuse(offsetOf(document, []), withoutQuotation(cause as Error));
    }
  }
  return { documents, findings };
}
