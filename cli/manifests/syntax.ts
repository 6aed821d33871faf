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

function isMap(token: CST.Token | undefined): token is CST.BlockMap | CST.FlowCollection {
  return token?.type === 'block-map' || (token?.type === 'flow-collection' && token.start.source === '{');
}

function commasBefore({ start }: CST.CollectionItem): number {
  return start.filter(({ type }) => type === 'comma').length;
}

/** Takes the first of a document's `items` out of the tree, if it is a collection, complete, and not the last. */
function takeItem([, object, list]: readonly CST.Token[]): CST.Token | undefined {
  if (!isMap(object) || !list || !('items' in list) || list.type === 'block-map') return undefined;
  if (list.type === 'flow-collection' && list.start.source !== '[') return undefined;
  const key = object.items.at(-1)?.key;
  if (!key || !('source' in key) || !['items', '"items"'].includes(key.source)) return undefined;
  const [first, second] = list.items as CST.CollectionItem[];
  if (!first || !second || !(second.value ?? second.key)) return undefined;
  // A stray comma stays in the tree, to be reported.
  if (commasBefore(first) > 0 || commasBefore(second) > 1) return undefined;
  // Between brackets, the parser holds an item as a key until the list is closed.
  const item = first.value ?? first.key;
  if (first.sep?.some(({ type }) => type === 'map-value-ind') || !item || !('items' in item)) return undefined;
  list.items.shift();
  second.start = second.start.filter(({ type }) => type !== 'comma');
  return item;
}

/**
 * The syntax trees of a text's documents, within the limits. A tree is some fifty times as large as its text, so the
 * items of a List go to `onItem` as they end, and the List's own tree lacks them. An anchor or alias keeps the rest together.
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
    isLinked ||= /^[&*]/.test(lexeme);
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
