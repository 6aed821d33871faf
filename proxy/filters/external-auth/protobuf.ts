import type * as Wire from '@bufbuild/protobuf/wire';
import { lazyPackage } from '../../../platform/lazy-package.ts';

export const VARINT: Wire.WireType = 0;
export const DELIMITED: Wire.WireType = 2;

const importWire = lazyPackage<typeof Wire>('@bufbuild/protobuf/wire', import.meta.url);
let wire: typeof Wire | undefined;

/** `undefined` once the rest of this file can be used. */
export function loadProtobuf(): Promise<void> | undefined {
  return wire ? undefined : importWire().then((loaded) => void (wire = loaded));
}

export function createWriter(): Wire.BinaryWriter {
  return new wire!.BinaryWriter();
}

/** Reads the fields of nested messages. It throws on any that is malformed. */
export class Decoder {
  readonly #bytes: Buffer;
  readonly #reader: Wire.BinaryReader;
  #type: Wire.WireType = VARINT;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
    this.#reader = new wire!.BinaryReader(bytes);
  }

  /** Calls `read` with the number of each field. A field that it does not read is skipped. */
  message(read: (field: number) => void, end: number = this.#endOfField()): void {
    const reader = this.#reader;
    while (reader.pos < end) {
      const [field, type] = reader.tag();
      const start = reader.pos;
      this.#type = type;
      read(field);
      if (reader.pos === start) reader.skip(type, field);
    }
    if (reader.pos !== end) throw new RangeError('a field runs past its message');
  }

  number(): number {
    this.#expect(VARINT);
    return this.#reader.int32();
  }

  /** Field 1 of a message, as in a status or a wrapped value. */
  wrappedNumber(): number {
    let value = 0;
    this.message((field) => {
      if (field === 1) value = this.number();
    });
    return value;
  }

  bytes(): Buffer {
    const start = this.#skipField();
    return this.#bytes.subarray(start, this.#reader.pos);
  }

  text(encoding: 'latin1' | 'utf8'): string {
    const start = this.#skipField();
    return this.#bytes.toString(encoding, start, this.#reader.pos);
  }

  /** Returns where its content starts. */
  #skipField(): number {
    const end = this.#endOfField();
    const start = this.#reader.pos;
    this.#reader.pos = end;
    return start;
  }

  #endOfField(): number {
    this.#expect(DELIMITED);
    const length = this.#reader.uint32();
    if (length > this.#reader.len - this.#reader.pos) throw new RangeError('a field runs past the end');
    return this.#reader.pos + length;
  }

  #expect(type: Wire.WireType): void {
    if (this.#type !== type) throw new TypeError('a field has the wrong type');
  }
}
