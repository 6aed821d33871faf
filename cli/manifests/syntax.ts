import { Lexer, Parser, type CST } from 'yaml';
import { MAX_DEPTH, MAX_OBJECT_TOKENS } from './limits.ts';

/** A fault at an offset in the text. */
export class Unparsable extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

/** Ends the reading of a file. */
export class OverLimit extends Unparsable {}

export function tooDeep(offset: number): OverLimit {
  return new OverLimit(offset, `lists and maps are nested more than ${MAX_DEPTH} deep`);
}

/** Of the parser's stack: the document, its map, and the list under `items`. */
const ITEMS_LEVEL = 3;
const BLANKS = new Set(['space', 'newline', 'comment']);

function opensWith(token: CST.Token | null | undefined, bracket: string): token is CST.FlowCollection {
  return token?.type === 'flow-collection' && token.start.source === bracket;
}

function isMap(token: CST.Token | null | undefined): token is CST.BlockMap | CST.FlowCollection {
  return token?.type === 'block-map' || opensWith(token, '{');
}

/** The list that is being parsed, if it is the `items` of the document's map. */
function itemsOf([, object, list]: readonly CST.Token[]): CST.BlockSequence | CST.FlowCollection | undefined {
  if (!isMap(object)) return undefined;
  const key = object.items.at(-1)?.key;
  if (!key || !('source' in key) || !['items', '"items"'].includes(key.source)) return undefined;
  return list?.type === 'block-seq' || opensWith(list, '[') ? list : undefined;
}

function marksOf(tokens: readonly CST.SourceToken[] = []): string {
  return tokens.flatMap(({ type, source }) => (BLANKS.has(type) ? [] : source)).join('');
}

/**
 * Takes the first of `items` out of the tree, if it is a map, complete, and not the last. One with anything odd
 * around it, such as a missing comma, stays for the composer to judge.
 */
function takeItem(stack: readonly CST.Token[]): CST.Token | undefined {
  const list = itemsOf(stack);
  const [first, second] = list?.items ?? [];
  if (!list || !first || !second || !(second.value ?? second.key)) return undefined;
  const marks = [first.start, first.sep, second.start].map(marksOf).join(' ');
  if (marks !== (list.type === 'block-seq' ? '-  -' : '  ,') || (first.key && first.value)) return undefined;
  // Between brackets, the parser holds an item as a key until the list is closed.
  const item = first.value ?? first.key;
  if (!isMap(item)) return undefined;
  list.items.shift();
  second.start = second.start.filter(({ type }) => type !== 'comma');
  return item;
}

/**
 * The syntax trees of a text's documents, within the limits. A tree is some fifty times as large as its text, so the
 * items of a List go to `onItem` as they end, and the List's own tree lacks them. An anchor, alias or tag keeps
 * the rest together.
 */
export function* syntaxOf(
  text: string,
  onNewLine: (offset: number) => void,
  onItem: (item: CST.Token) => void,
): Generator<CST.Token> {
  const parser = new Parser(onNewLine);
  let tokens = 0;
  let isLinked = false;
  onNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const tree of parser.next(lexeme)) {
      yield tree;
      [tokens, isLinked] = [0, false];
    }
    isLinked ||= /^[&*!]/.test(lexeme);
    const item = !isLinked && parser.stack.length >= ITEMS_LEVEL && takeItem(parser.stack);
    if (item) {
      onItem(item);
      tokens = 0;
    }
    // Beside lists and maps, the stack has the document and a scalar.
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep(parser.offset);
    if (++tokens > MAX_OBJECT_TOKENS) {
      throw new OverLimit(parser.offset, `one object has more than ${MAX_OBJECT_TOKENS} words and marks; split it`);
    }
  }
  yield* parser.end();
}
