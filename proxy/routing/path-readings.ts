// Backends disagree on what some paths mean, and we cannot know which kind a Service is.
import { normalisePath } from './path.ts';

/** Escapes of the other characters that a path may also hold as they are. Normalising has put them in upper case. */
const ESCAPED_PUNCTUATION = /%(?:2[146-9A-C]|3[AD]|40)/g;
const DISPUTED = new RegExp(`[;\\\\]|%(?:00|2F|3B|5C)|${ESCAPED_PUNCTUATION.source}`);

/** A backend does any of these, in this order. */
const STEPS: readonly ((path: string) => string)[] = [
  (path) => path.replace(/;[^/]*/g, ''),
  (path) => path.replace(ESCAPED_PUNCTUATION, decodeURIComponent),
  (path) => path.replaceAll('%2F', '/'),
  (path) => path.replace(/\\|%5C/g, '/'),
  (path) => path.replace(/%00.*|(?:;|%3B)[^/]*/g, ''),
];

export function isDisputed(path: string): boolean {
  return DISPUTED.test(path);
}

/** The other paths that a backend may take a normalised one for. */
export function otherReadings(path: string): string[] {
  const readings = new Set([path]);
  for (const step of STEPS) for (const reading of Array.from(readings)) readings.add(step(reading));
  readings.delete(path);
  return [...readings].map((reading) => normalisePath(reading) ?? reading);
}
