import { durationMs } from './duration.ts';

export type Path = readonly (string | number)[];

export interface Problem {
  /** From the object's root, in the spelling that the user chose. */
  readonly path: Path;
  /** What is wrong, then the fix. */
  readonly message: string;
}

export interface Verdict {
  readonly errors: Problem[];
  readonly warnings: Problem[];
}

/** RFC 9110's token, which is also RFC 6265's cookie name. */
export const TOKEN = /^[!#$%&'*+.^_`|~0-9A-Za-z-]+$/;

export function checkToken(name: string, what: 'cookie' | 'header', path: Path, { errors }: Verdict): void {
  if (TOKEN.test(name)) return;
  const message = `${JSON.stringify(name)} is not a ${what} name; use only letters, digits and !#$%&'*+-.^_\`|~`;
  errors.push({ path, message });
}

export function checkAboveZero(duration: string | undefined, path: Path, fix: string, { errors }: Verdict): void {
  if (duration !== undefined && durationMs(duration) === 0)
    errors.push({ path, message: `must be above zero; ${fix}` });
}
