import type { Path, ValidationResult } from './validation.ts';

interface Fields {
  readonly [keyword: string]: unknown;
  readonly properties?: Readonly<Record<string, Fields>>;
}

/** Gives `message` for each field that our schema lacks. A cluster's own copy of the CRD may be another release's. */
export function checkFields(
  value: unknown,
  { properties }: Fields,
  path: Path,
  message: string,
  result: ValidationResult,
): void {
  if (!properties || value === null || value === undefined) return;
  if (typeof value !== 'object') return result.error(path, 'must be a map of fields');
  for (const [name, field] of Object.entries(value)) {
    if (Object.hasOwn(properties, name)) checkFields(field, properties[name]!, [...path, name], message, result);
    else result.error([...path, name], message);
  }
}
