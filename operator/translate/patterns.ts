import { inspectPattern } from '../../crds/pattern.ts';
import type { Match, ValueMatch } from '../../snapshot/types.ts';
import { Refusal } from './conditions.ts';

export const ANY_TEXT = '.*';

/** A bad pattern is replaced by a wider one, so that its requests get 500 and do not reach another rule. */
export interface CompiledMatch {
  readonly match: Match;
  readonly refusals: readonly Refusal[];
  /** The wider match covers the whole host. */
  readonly catchesAll?: boolean;
}

const ESCAPE_CLASS_OR_GROUP = /\\.|\[[^[\]\\]*\]|\([^()[\\]*\)/gs;

export function checkPattern(pattern: string): Refusal | undefined {
  const problem = inspectPattern(pattern);
  if (typeof problem === 'number') return undefined;
  return new Refusal('UnsupportedValue', `${JSON.stringify(pattern)} ${problem}.`);
}

/** Leaves only the `|` that divide the whole pattern. */
function flattened(pattern: string): string {
  const flatter = pattern.replace(ESCAPE_CLASS_OR_GROUP, '.');
  return flatter === pattern ? pattern : flattened(flatter);
}

/** Keeps the literal prefix of each alternative. A character before a quantifier is optional, so it is dropped. */
export function widenPattern(pattern: string): string {
  const widened = flattened(pattern)
    .split('|')
    .map((alternative) => `${/^\^?((?:[\w/-](?![?*{]))*)/.exec(alternative)![1]}${ANY_TEXT}`);
  return [ANY_TEXT, `/${ANY_TEXT}`].find((all) => widened.includes(all)) ?? widened.join('|');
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
