/** CGI-style servers turn a dash into an underscore, and some do so to any punctuation. */
function dashed(name: string): string {
  return name.replace(/[^a-z0-9]/g, '-');
}

/** Headers that a backend believes because a guard sets them, so that a client must not send them in any spelling. */
export class ProtectedHeaders {
  readonly #names: ReadonlySet<string>;
  /** Spares most names the pattern. */
  readonly #lengths: ReadonlySet<number>;

  /** `names` are in lower case. */
  constructor(names: readonly string[]) {
    this.#names = new Set(names.map(dashed));
    this.#lengths = new Set(names.map(({ length }) => length));
  }

  readonly has = (name: string): boolean => this.#lengths.has(name.length) && this.#names.has(dashed(name));
}
