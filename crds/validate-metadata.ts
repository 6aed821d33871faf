import { isPrivilegedAnnotation, RESERVED_LABELS } from './pod-metadata.ts';
import type { Path, ValidationResult } from './validation.ts';

/** A null value removes the release's. */
type Entries = Readonly<Record<string, string | null | undefined>> | null | undefined;

const PREFIX = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const NAME = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const NAME_RULE = 'at most 63 letters, digits and inner -_.';

function checkKey(key: string, path: Path, result: ValidationResult): void {
  const slash = key.indexOf('/');
  if (NAME.test(key.slice(slash + 1)) && (slash < 0 || PREFIX.test(key.slice(0, slash)))) return;
  result.error(path, `is not a valid key; use ${NAME_RULE}, perhaps after a prefix such as example.com/`);
}

export function checkLabels(labels: Entries, path: Path, result: ValidationResult): void {
  for (const [key, value] of Object.entries(labels ?? {})) {
    checkKey(key, [...path, key], result);
    if (value && !NAME.test(value)) result.error([...path, key], `is not a label's value; use ${NAME_RULE}`);
  }
}

/** For labels that go on the operator's own objects. */
export function checkOwnLabels(labels: Entries, path: Path, result: ValidationResult): void {
  checkLabels(labels, path, result);
  for (const key of Object.keys(labels ?? {})) {
    if (RESERVED_LABELS.includes(key)) result.error([...path, key], 'is reserved for selectors; use another key');
  }
}

export function checkAnnotations(annotations: Entries, path: Path, result: ValidationResult): void {
  for (const key of Object.keys(annotations ?? {})) {
    // Kubernetes allows capitals in the prefix of an annotation.
    checkKey(key.toLowerCase(), [...path, key], result);
    if (key.startsWith('plimsoll.dev/')) result.error([...path, key], "has the operator's prefix; use another key");
  }
}

export function checkPodAnnotations(annotations: Entries, path: Path, result: ValidationResult): void {
  checkAnnotations(annotations, path, result);
  for (const key of Object.keys(annotations ?? {}).filter(isPrivilegedAnnotation)) {
    const message =
      "changes a pod's security settings, images, volumes or environment; " +
      'only the Helm value dataplane.podAnnotations can set it';
    result.error([...path, key], message);
  }
}
