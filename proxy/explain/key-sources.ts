import type { KeySource } from '../balancing/key-reader.ts';
import { PreviewedRequest } from './filter-reports.ts';

export function isStream(source: KeySource): boolean {
  return !(source instanceof PreviewedRequest);
}

export function isKeyUnknown(source: KeySource, readKey: (source: KeySource) => unknown): boolean {
  return source instanceof PreviewedRequest && source.isUnknownTo(readKey);
}
