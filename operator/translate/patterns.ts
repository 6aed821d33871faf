import { RE2JS } from 're2js';
import type { Match, ValueMatch } from '../../snapshot/types.ts';
import { Refusal } from './conditions.ts';

export const ANY_TEXT = '.*';

/** A match as a proxy can take it. With a refusal, it is a wider one that catches the requests that were meant. */
export interface CompiledMatch {
  /** Absent: nothing narrower than the whole host would catch them. */
  readonly match?: Match;
  readonly refusals: readonly Refusal[];
}

export function checkPattern(pattern: string): Refusal | undefined {
  try {
    RE2JS.compile(pattern);
    return undefined;
  } catch (error) {
    const message = `${JSON.stringify(pattern)} is no RE2 regular expression (${(error as Error).message}); correct it.`;
    return new Refusal('UnsupportedValue', message);
  }
}

/** Keeps the plain text that a bad pattern starts with. A character before a quantifier may be absent, so it goes. */
export function widenPattern(pattern: string): string {
  return `${/^\^?((?:[\w/-](?![?*{]))*)/.exec(pattern)?.[1] ?? ''}${ANY_TEXT}`;
}

type WrittenValue = Omit<ValueMatch, 'type'> & Partial<ValueMatch>;

/** Of several entries with one name, Gateway API counts only the first. */
export function firstByName<T extends { readonly name: string }>(entries: readonly T[]): T[] {
  return entries.filter(({ name }, index) => entries.findIndex((other) => other.name === name) === index);
}

/** Each bad pattern adds to `refusals`. */
export function compileValues(entries: readonly WrittenValue[], refusals: Refusal[]): ValueMatch[] {
  return firstByName(entries).map(({ type = 'Exact', name, value }) => {
    const refusal = type === 'RegularExpression' ? checkPattern(value) : undefined;
    if (refusal) refusals.push(refusal);
    return { type, name, value: refusal ? widenPattern(value) : value };
  });
}

export function compileHeaders(
  entries: readonly WrittenValue[] | undefined,
  refusals: Refusal[],
): Pick<Match, 'headers'> {
  const lowered = (entries ?? []).map((entry) => ({ ...entry, name: entry.name.toLowerCase() }));
  return lowered.length > 0 ? { headers: compileValues(lowered, refusals) } : {};
}
