import { fieldPath, type Path, type Problem } from '../../crds/validate.ts';
import { keyOf, type Kind, type KubeObject } from '../../operator/translate/translation.ts';
import type { Finding } from '../finding.ts';
import { checkAdmission } from './admission.ts';
import { decode } from './decoding.ts';
import { SHAPES } from './fields.generated.ts';
import { identify, isIngress, isNamespaced } from './kinds.ts';
import { titleOf, type Manifest } from './manifest.ts';
import { applyShape } from './shape.ts';
import { checkStructure } from './structure.ts';

/** What an API server would make of one object. It does not depend on where the object is written. */
export interface Verdict {
  /** Absent if the object is refused or skipped. */
  readonly stored?: Omit<Manifest, 'locate'>;
  /** An Ingress, as written and unchecked. Only `migrate` reads it. */
  readonly ingress?: Record<string, unknown>;
  readonly problems: readonly (Problem & Pick<Finding, 'severity'>)[];
}

const NO_PROBLEMS: Verdict['problems'] = [];

export function refusal(problems: readonly Problem[]): Verdict {
  return { problems: problems.map((problem) => ({ ...problem, severity: 'error' })) };
}

function store(kind: Kind, { stringData, ...object }: Record<string, unknown>): KubeObject {
  const {
    namespace,
    managedFields: _managed,
    ...metadata
  } = object.metadata as KubeObject['metadata'] & { managedFields?: unknown };
  const encoded = Object.entries((stringData ?? {}) as Record<string, string>).map(([name, text]) => [
    name,
    Buffer.from(text).toString('base64'),
  ]);
  return {
    ...object,
    metadata: {
      ...metadata,
      ...(isNamespaced(kind) && { namespace: namespace || 'default' }),
      generation: metadata.generation ?? 1,
    },
    ...(encoded.length > 0 && { data: { ...(object.data as object), ...Object.fromEntries(encoded) } }),
  };
}

/** A misspelt field is also reported as missing. This drops the second report. */
export function withoutRepeats(structural: readonly Problem[], misnamed: readonly Problem[]): Problem[] {
  const parentOf = (path: Path): string => fieldPath(path.slice(0, -1));
  const advice = new Set(misnamed.map(({ path, message }) => `${parentOf(path)} ${message.split(' ').at(-1)}`));
  const reported = new Set(misnamed.map(({ path }) => fieldPath(path)));
  return structural.filter(
    ({ path }) => !advice.has(`${parentOf(path)} ${path.at(-1)}?`) && !reported.has(fieldPath(path)),
  );
}

export function readObject({ status: _status, ...written }: Record<string, unknown>): Verdict {
  const { kind, error, warning } = identify(written);
  if (error) return refusal([error]);
  if (!kind) {
    const problems: Verdict['problems'] = warning ? [{ ...warning, severity: 'warning' }] : NO_PROBLEMS;
    return isIngress(written) ? { ingress: written, problems } : { problems };
  }

  const misnamed: Problem[] = [];
  const shaped = applyShape(decode(kind, written), SHAPES[kind], [], misnamed) as Record<string, unknown>;
  const malformed = [...misnamed, ...withoutRepeats(checkStructure(kind, shaped), misnamed)];
  if (malformed.length > 0) return refusal(malformed);
  const object = store(kind, shaped) as Manifest['object'];
  const refused = checkAdmission(kind, object);
  if (refused.length > 0) return refusal(refused);
  const key = keyOf(object);
  return { stored: { kind, key, title: titleOf({ kind, key }), object }, problems: NO_PROBLEMS };
}
