// Writes lines of JSON straight into bytes. `JSON.stringify` and `toISOString` would cost a sixth as much as a request.

const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const POINT = 0x2e;
const ZERO = 0x30;
const BACKSLASH = 0x5c;
const OPEN = 0x7b;
const CLOSE = 0x7d;
const TILDE = 0x7e;
const NEWLINE = 0x0a;
/** For a field's punctuation and number, and the ends of its object and line. */
const SPARE_BYTES = 48;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Some readers take U+0085 or U+2028 for a line's end, and terminals obey U+009B, so all but ASCII is escaped. */
function asciiJson(text: string): string {
  return JSON.stringify(text).replace(/[^ -~]/g, escaped);
}

/** JSON that is encoded once and written often, four bytes at a time. */
export class Encoded {
  readonly length: number;
  readonly words: Int32Array;

  constructor(ascii: string) {
    const bytes = Buffer.alloc(4 * Math.ceil(ascii.length / 4));
    this.length = bytes.write(ascii, 'latin1');
    this.words = Int32Array.from({ length: bytes.length / 4 }, (_, index) => bytes.readInt32LE(4 * index));
  }
}

export const keyOf = (name: string): Encoded => new Encoded(`${asciiJson(name)}:`);

export function keysOf<const Name extends string>(names: readonly Name[]): Readonly<Record<Name, Encoded>> {
  return Object.fromEntries(names.map((name) => [name, keyOf(name)])) as Record<Name, Encoded>;
}

const TRUE = new Encoded('true');

/** A field whose value is `undefined` is left out. Numbers are finite and not negative. */
export class JsonLines {
  #bytes = new Uint8Array(4096);
  #view = new DataView(this.#bytes.buffer);
  #length = 0;
  #isObjectEmpty = true;
  #second = { start: -Infinity, text: TRUE };

  get length(): number {
    return this.#length;
  }

  /** Removes the lines so far. They are valid until the next line begins. */
  take(): Uint8Array {
    const lines = this.#bytes.subarray(0, this.#length);
    this.#length = 0;
    return lines;
  }

  beginLine(): void {
    this.#reserve(0);
    this.#open();
  }

  endLine(): void {
    this.endObject();
    this.#bytes[this.#length++] = NEWLINE;
  }

  beginObject(key: Encoded): void {
    this.#key(key, 0);
    this.#open();
  }

  endObject(): void {
    this.#reserve(0);
    this.#bytes[this.#length++] = CLOSE;
    this.#isObjectEmpty = false;
  }

  text(key: Encoded, text: string | undefined): void {
    if (text === undefined) return;
    this.#key(key, text.length);
    const bytes = this.#bytes;
    let at = this.#length;
    bytes[at++] = QUOTE;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code < SPACE || code > TILDE || code === QUOTE || code === BACKSLASH) return this.#escapedText(text);
      bytes[at++] = code;
    }
    bytes[at++] = QUOTE;
    this.#length = at;
  }

  integer(key: Encoded, value: number | undefined): void {
    if (value === undefined) return;
    this.#key(key, 0);
    this.#digits(value, 1);
  }

  /** Rounded to hundredths. */
  decimal(key: Encoded, value: number | undefined): void {
    if (value === undefined) return;
    const hundredths = Math.round(value * 100);
    const whole = Math.floor(hundredths / 100);
    const fraction = hundredths - 100 * whole;
    this.integer(key, whole);
    if (fraction === 0) return;
    this.#bytes[this.#length++] = POINT;
    this.#digits(fraction, 2);
    if (this.#bytes[this.#length - 1] === ZERO) this.#length--;
  }

  /** Left out unless it is true. */
  flag(key: Encoded, isSet: boolean): void {
    if (!isSet) return;
    this.#key(key, 0);
    this.#copy(TRUE);
  }

  /** In ISO 8601. `ms` is as from `Date.now()`. */
  time(key: Encoded, ms: number): void {
    const start = Math.floor(ms / 1000) * 1000;
    if (start !== this.#second.start) {
      this.#second = { start, text: new Encoded(`"${new Date(start).toISOString().slice(0, -'000Z'.length)}`) };
    }
    this.#key(key, 0);
    this.#copy(this.#second.text);
    this.#digits(Math.floor(ms - start), 3);
    this.#bytes[this.#length++] = 0x5a; // Z
    this.#bytes[this.#length++] = QUOTE;
  }

  #open(): void {
    this.#bytes[this.#length++] = OPEN;
    this.#isObjectEmpty = true;
  }

  /** Also makes room for the value. */
  #key(key: Encoded, valueBytes: number): void {
    this.#reserve(key.length + valueBytes);
    if (!this.#isObjectEmpty) this.#bytes[this.#length++] = COMMA;
    this.#isObjectEmpty = false;
    this.#copy(key);
  }

  #copy({ words, length }: Encoded): void {
    const view = this.#view;
    const at = this.#length;
    for (let index = 0; index < words.length; index++) view.setInt32(at + 4 * index, words[index]!, true);
    this.#length = at + length;
  }

  #escapedText(text: string): void {
    const json = asciiJson(text);
    this.#reserve(json.length);
    this.#length += Buffer.from(this.#bytes.buffer).write(json, this.#length, 'latin1');
  }

  #digits(value: number, atLeast: number): void {
    let count = 1;
    for (let bound = 10; value >= bound || count < atLeast; bound *= 10) count++;
    let rest = value;
    for (let at = this.#length + count - 1; at >= this.#length; at--) {
      const tens = Math.floor(rest / 10);
      this.#bytes[at] = ZERO + (rest - 10 * tens);
      rest = tens;
    }
    this.#length += count;
  }

  #reserve(bytes: number): void {
    const needed = this.#length + bytes + SPARE_BYTES;
    if (needed <= this.#bytes.length) return;
    const larger = new Uint8Array(2 * needed);
    larger.set(this.#bytes);
    this.#bytes = larger;
    this.#view = new DataView(larger.buffer);
  }
}
