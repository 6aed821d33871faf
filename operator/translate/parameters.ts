import { validateParameters } from '../../crds/validate-parameters.ts';
import { qualifiedKind, Refusal } from './conditions.ts';
import type { Model } from './model.ts';
import { reportOwnKind } from './own-status.ts';
import type { Resources } from './resources.ts';
import type { AcceptedParameters } from './translation.ts';

const GROUP = 'plimsoll.dev';
const KIND = 'GatewayParameters';

/** Validates again, since the webhook may have been off. */
export function translateParameters(model: Model, key: string, { metadata, spec }: Resources[typeof KIND]): void {
  const invalid = reportOwnKind(model, KIND, metadata, { errors: validateParameters(spec).errors });
  const { uid, generation, creationTimestamp } = metadata;
  model.parameters.put(key, invalid ?? { uid, generation, creationTimestamp, spec });
}

/** The parameters that a Gateway names, if it names any. A refusal's path is within its `spec`. */
export function resolveParameters(
  model: Model,
  { metadata, spec }: Resources['Gateway'],
): AcceptedParameters | Refusal | undefined {
  const ref = spec.infrastructure?.parametersRef;
  if (!ref) return undefined;
  const refuse = (message: string): Refusal =>
    new Refusal('InvalidParameters', message, ['infrastructure', 'parametersRef']);
  if (ref.group !== GROUP || ref.kind !== KIND) {
    return refuse(`${qualifiedKind(ref.group, ref.kind)} cannot hold parameters; use group ${GROUP} and kind ${KIND}.`);
  }
  const key = `${metadata.namespace}/${ref.name}`;
  const parameters = model.parameters.get(key);
  if (!parameters) return refuse(`${KIND} ${key} does not exist; create it, or correct parametersRef.`);
  return parameters instanceof Refusal ? refuse(`${KIND} ${key} is not valid: ${parameters.message}`) : parameters;
}
