// HalfSipHash-2-4 with a 64-bit result. Without the seed, nobody can find two keys that collide. node:crypto has no
// such function for short inputs: one call to its SHA-256 costs a tenth of a request.

/** Hashes the UTF-16LE bytes of `text` under the two words of `seed`, into the two words of `result`. */
export function halfSipHash(seed: Int32Array, text: string, result: Int32Array): void {
  let v0 = seed[0]!;
  let v1 = seed[1]! ^ 0xee;
  let v2 = v0 ^ 0x6c796765;
  let v3 = seed[1]! ^ 0x74656462;
  const { length } = text;
  const last = length >> 1;
  // One step for each word of input, and one for each word of the result.
  for (let step = 0; step <= last + 2; step++) {
    let word = 0;
    if (step < last) word = text.charCodeAt(2 * step) | (text.charCodeAt(2 * step + 1) << 16);
    else if (step === last) word = (length << 25) | (length & 1 ? text.charCodeAt(length - 1) : 0);
    else if (step === last + 1) v2 ^= 0xee;
    else v1 ^= 0xdd;
    v3 ^= word;
    for (let rounds = step > last ? 4 : 2; rounds > 0; rounds--) {
      v0 = (v0 + v1) | 0;
      v1 = ((v1 << 5) | (v1 >>> 27)) ^ v0;
      v0 = (v0 << 16) | (v0 >>> 16);
      v2 = (v2 + v3) | 0;
      v3 = ((v3 << 8) | (v3 >>> 24)) ^ v2;
      v0 = (v0 + v3) | 0;
      v3 = ((v3 << 7) | (v3 >>> 25)) ^ v0;
      v2 = (v2 + v1) | 0;
      v1 = ((v1 << 13) | (v1 >>> 19)) ^ v2;
      v2 = (v2 << 16) | (v2 >>> 16);
    }
    v0 ^= word;
    if (step > last) result[step - last - 1] = v1 ^ v3;
  }
}
