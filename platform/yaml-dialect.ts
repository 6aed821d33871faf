import type { Tags } from 'yaml';

/** Kubernetes and Helm read YAML 1.1, where `yes` is a boolean, but leave dates, `12:30` and `e2` as text. */
export const YAML_DIALECT = {
  version: '1.1',
  customTags: (tags: Tags): Tags =>
    tags.filter(
      (tag) =>
        typeof tag === 'string' || !(tag.tag.endsWith(':timestamp') || ['TIME', 'EXP'].includes(tag.format ?? '')),
    ),
  logLevel: 'error',
} as const;
