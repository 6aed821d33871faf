import { ProtocolError } from '../http/protocol-error.ts';
import { MAX_HEAD_BYTES } from '../http/limits.ts';
import { commonNameAt } from './common-names.ts';

const TAB = 9;
const LF = 10;
const CR = 13;
const SPACE = 32;
const COLON = 58;

/** A copy of the section, since bytes are read faster than a string's characters. The last word may reach past it. */
const BYTES = Buffer.allocUnsafeSlow(MAX_HEAD_BYTES + 4);
const WORDS = new DataView(BYTES.buffer);

/** By byte: the same in lower case, or 0 if a name may not have it. */
const NAME_BYTES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  return /[\w!#$%&'*+.^`|~-]/.test(character) ? character.toLowerCase().charCodeAt(0) : 0;
});

/** Not 0 if the word has a control byte: one below 0x20 borrows into its top bit, and 0x7f carries into it. */
function controlBits(word: number): number {
  return ((word - 0x20202020) | ((word & 0x7f7f7f7f) + 0x01010101)) & ~word & 0x80808080;
}

/** The offset of the next control byte other than a tab. The section ends in one. */
function nextControl(start: number): number {
  for (let at = start; ; at++) {
    let bits;
    while ((bits = controlBits(WORDS.getInt32(at, true))) === 0) at = (at + 4) | 0;
    // The lowest bit marks the first. Higher ones may come of its borrow.
    at += (31 - Math.clz32(bits & -bits)) >> 3;
    if (BYTES[at] !== TAB) return at;
  }
}

function isBlank(byte: number): boolean {
  return byte === SPACE || byte === TAB;
}

export interface FieldSink {
  /** The name is in lower case, and the value has no space around it. `isCommon`: the name is in `COMMON_NAMES`. */
  add(name: string, value: string, isCommon: boolean): void;
}

/**
 * Reads the field lines from `start` to the empty line that ends a section of `SectionReader`. Folding, space before a
 * colon, control bytes and bare CR or LF all fail here.
 */
export function readFieldLines(section: string, start: number, sink: FieldSink): void {
  const last = BYTES.write(section, 0, 'latin1') - 2;
  let at = start;
  while (at < last) {
    const common = commonNameAt(WORDS, at);
    let colon = at + (common?.length ?? 0);
    let caseBits = 0;
    for (let lower; (lower = NAME_BYTES[BYTES[colon]!]!) !== 0; colon++) caseBits |= lower ^ BYTES[colon]!;
    if (colon === at || BYTES[colon] !== COLON) break;
    let from = colon + 1;
    while (isBlank(BYTES[from]!)) from++;
    const lineEnd = nextControl(from);
    if (BYTES[lineEnd] !== CR || BYTES[lineEnd + 1] !== LF) break;
    let to = lineEnd;
    while (to > from && isBlank(BYTES[to - 1]!)) to--;

    const name = common ?? section.slice(at, colon);
    sink.add(caseBits === 0 ? name : name.toLowerCase(), section.slice(from, to), common !== undefined);
    at = lineEnd + 2;
  }
  if (at !== last) throw new ProtocolError('malformed header line');
}
