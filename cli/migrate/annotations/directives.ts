// nginx's configuration syntax.

export interface Directive {
  readonly words: string[];
  block?: Directive[];
}

const WORD = /#.*|"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|[;{}]|[^\s;{}]+/g;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' };

/** `undefined`: its braces do not pair. */
export function directivesOf(text: string): Directive[] | undefined {
  const open: Directive[][] = [[]];
  let current: Directive | undefined;
  for (const [word, double, single] of text.matchAll(WORD)) {
    if (word.startsWith('#')) continue;
    if (word === '}' && open.length === 1) return undefined;
    if (word === '}') open.pop();
    else if (word !== ';') {
      if (!current) open.at(-1)!.push((current = { words: [] }));
      if (word === '{') open.push((current.block = []));
      else current.words.push((double ?? single ?? word).replace(/\\(["'\\nrt])/g, (_all, it) => ESCAPES[it] ?? it));
    }
    if (/^[;{}]$/.test(word)) current = undefined;
  }
  return open.length === 1 ? open[0] : undefined;
}
