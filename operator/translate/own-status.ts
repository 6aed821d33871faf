import type { OwnKind } from '../../crds/kinds.ts';
import { describeProblems, type Problem } from '../../crds/validate.ts';
import { combine, Refusal, resolvedRefs, trueUnless } from './conditions.ts';
import type { Model } from './model.ts';
import { noteConditions, type Note } from './notes.ts';
import type { Metadata } from './resources.ts';

export interface OwnReport {
  /** The validator's. */
  readonly errors: readonly Problem[];
  /** With paths from the object's root, like `notes`. */
  readonly unresolved?: readonly Refusal[];
  readonly notes?: readonly Note[];
  /** Other fields of the status. List them in `OWN_FIELDS` of `operator/status/merge.ts`. */
  readonly fields?: Readonly<Record<string, unknown>>;
}

/** Gives an object of our kinds its `Accepted` and `ResolvedRefs`. Returns why it cannot be used, if it cannot. */
export function reportOwnKind(
  model: Model,
  kind: OwnKind,
  metadata: Metadata,
  { errors, unresolved = [], notes = [], fields }: OwnReport,
): Refusal | undefined {
  const invalid = errors.length > 0 ? new Refusal('Invalid', `${describeProblems(errors)}.`) : undefined;
  const conditions = [
    trueUnless(metadata, 'Accepted', invalid, `The spec is valid.`),
    resolvedRefs(metadata, combine(unresolved)),
    ...noteConditions(metadata, notes),
  ];
  model.report(kind, `${metadata.namespace}/${metadata.name}`, { ...fields, conditions }, [
    ...errors.map(({ path, message }) => new Refusal('Invalid', message, path)),
    ...unresolved,
    ...notes,
  ]);
  return invalid ?? combine(unresolved);
}
