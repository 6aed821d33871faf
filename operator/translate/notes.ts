import type { Path } from '../../crds/validate.ts';
import { combine, condition, Refusal } from './conditions.ts';
import type { Metadata } from './resources.ts';
import type { Condition } from './translation.ts';

export const NOTES_CONDITION = 'plimsoll.dev/HasNotes';

/** A problem that does not stop an object from being served, such as an ignored setting. */
export class Note extends Refusal {
  override at(...outer: Path): Note {
    return new Note(this.reason, this.message, [...outer, ...this.path]);
  }
}

export function ignored(message: string, path: Path = []): Note {
  return new Note('Ignored', message, path);
}

/** The condition is there only while there is a note. */
export function noteConditions(of: Metadata, notes: readonly Note[]): Condition[] {
  const all = combine(notes);
  return all ? [condition(of, NOTES_CONDITION, true, all)] : [];
}

/** The fields that a cluster's CRDs allow, but that we do not read. */
export function unknownFields(value: object | undefined, known: readonly string[]): string[] {
  return Object.keys(value ?? {}).filter((field) => !known.includes(field));
}

/** Advice for fields of Gateway API's experimental channel, in any version. */
const ALTERNATIVES: ReadonlyMap<string, string> = new Map([
  ['backendTLS', 'upgrade to Gateway API v1.7, and use spec.tls.backend'],
  ['defaultScope', "name the Gateway in each route's parentRefs"],
  ['useDefaultGateways', 'name each Gateway in parentRefs'],
]);

export function noteUnknownFields(value: object, known: readonly string[]): Note[] {
  const asksNothing = (field: string): boolean => (value as Record<string, unknown>)[field] === 'None';
  return unknownFields(value, known)
    .filter((field) => !asksNothing(field))
    .map((field) => {
      const alternative = ALTERNATIVES.get(field) ?? "Plimsoll implements Gateway API v1.7's standard channel";
      return ignored(`The field ${field} has no effect; ${alternative}.`, [field]);
    });
}
