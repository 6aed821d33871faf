import { stringify } from 'yaml';
import { printableJson } from '../../platform/printable.ts';
import { UnreadableInput } from '../finding.ts';
import { ManifestLoader } from '../manifests/loader.ts';
import type { Options } from '../migrate/context.ts';
import { readIngresses } from '../migrate/ingress.ts';
import { migrateIngresses } from '../migrate/migration.ts';

/** Kubernetes takes a bare `on` for a boolean, as YAML 1.1 does, and `0o17` for a number, as 1.2 does. */
const YAML_STYLE = {
  version: '1.1',
  compat: 'core',
  aliasDuplicateObjects: false,
  lineWidth: 0,
  directives: false,
} as const;

export async function migrate(paths: readonly string[], options: Options & { output: 'yaml' | 'json' }): Promise<void> {
  const { manifests, ingresses } = await new ManifestLoader(paths, { refusesEmpty: true }).load();
  if (ingresses.length === 0) {
    throw new UnreadableInput(paths.map((place) => ({ severity: 'error', place, message: 'holds no Ingress' })));
  }
  const { objects, report } = migrateIngresses(readIngresses(ingresses), manifests, options);
  process.stdout.write(
    options.output === 'json'
      ? `${printableJson({ apiVersion: 'v1', kind: 'List', items: objects })}\n`
      : objects.map((object) => `---\n${stringify(object, YAML_STYLE)}`).join(''),
  );
  console.error(report.lines().join('\n'));
  process.exitCode = report.needsPerson || objects.length === 0 ? 1 : 0;
}
