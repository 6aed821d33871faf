// Everything that is derived from the CRDs in crds/.
import { globSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { compile } from 'json-schema-to-typescript';
import { parse, stringify } from 'yaml';

interface Schema {
  title?: string;
  description?: string;
  type?: string;
  nullable?: boolean;
  anyOf?: Schema[];
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  additionalProperties?: Schema | boolean;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  enum?: string[];
  pattern?: string;
  minimum?: number;
  minItems?: number;
  maxItems?: number;
}

interface Crd {
  spec: {
    group: string;
    names: { kind: string; plural: string; shortNames?: string[] };
    versions: [{ name: string; schema: { openAPIV3Schema: Schema } }];
  };
}

interface Definition {
  readonly source: string;
  readonly crd: Crd;
  readonly kind: string;
  readonly apiVersion: string;
  readonly root: Schema;
}

function noticeOf(source: string): string {
  return `Generated from ${source} by \`npm run generate\`. Do not edit.`;
}

function read(source: string): Definition {
  const crd = parse(readFileSync(source, 'utf8')) as Crd;
  const [{ name, schema }] = crd.spec.versions;
  const apiVersion = `${crd.spec.group}/${name}`;
  return { source, crd, kind: crd.spec.names.kind, apiVersion, root: schema.openAPIV3Schema };
}

/** Turns the keywords of OpenAPI and Kubernetes into JSON Schema. */
function forTypes(_key: string, value: Schema | null): object | null {
  if (value?.['x-kubernetes-preserve-unknown-fields']) {
    return value.type ? { ...value, additionalProperties: true } : { tsType: 'unknown' };
  }
  return value?.nullable === true ? { ...value, type: [value.type, 'null'] } : value;
}

function types({ source, kind, root }: Definition): Promise<string> {
  // A copy that shares no parts, as the YAML's anchors do.
  const schema = JSON.parse(JSON.stringify(root, forTypes)) as Schema;
  // The API server, not the CRD, defines metadata.
  delete schema.properties!.metadata;
  schema.properties!.spec!.title = `${kind}Spec`;
  schema.properties!.status!.title = `${kind}Status`;
  return compile(schema as object, kind, {
    bannerComment: `// ${noticeOf(source)}`,
    additionalProperties: false,
    ignoreMinAndMaxItems: true,
    style: { singleQuote: true, printWidth: 120 },
  });
}

/** ajv refuses `nullable` without a type, where it allows null anyway. */
function forAjv(this: Schema, key: string, value: unknown): unknown {
  return key === 'description' || (key === 'nullable' && !this.type) ? undefined : value;
}

function values(schema: Schema): string {
  if (schema.enum) return schema.enum.map((value) => `\`${value || '""'}\``).join(', ');
  if (schema.pattern?.includes('(h|m|s|ms)')) return 'duration';
  if (schema.items) return schema.maxItems ? `list of ${schema.minItems ?? 0} to ${schema.maxItems}` : 'list';
  if (schema.anyOf) return schema.anyOf.map(values).join(' or ');
  if (schema.additionalProperties) return 'map';
  return schema.minimum === undefined ? schema.type! : `${schema.type}, ${schema.minimum} or more`;
}

/** Fields that share their definition by a YAML anchor are spelt out once. Kubernetes' own have no description here. */
function fieldRows(schema: Schema, prefix: string, described: Set<object>): string[] {
  const { properties, required } = schema.items ?? schema;
  if (!properties || described.has(properties)) return [];
  described.add(properties);
  return Object.entries(properties).flatMap(([name, field]) => {
    if (!field.description) return [];
    const path = `${prefix}${name}${field.items ? '[]' : ''}`;
    const row = `| \`${path}\` | ${values(field)}${required?.includes(name) ? ', required' : ''} | ${field.description} |`;
    return [row].concat(fieldRows(field, `${path}.`, described));
  });
}

function reference({ source, crd, kind, apiVersion, root }: Definition): string {
  const sections = ['spec', 'status'].map((name) => {
    const schema = root.properties![name]!;
    const rows = fieldRows(schema, '', new Set()).join('\n');
    return `## ${name}\n\n${schema.description}\n\n| Field | Values | Meaning |\n|---|---|---|\n${rows}\n`;
  });
  const shortNames = (crd.spec.names.shortNames ?? []).map((name) => `, short name \`${name}\``).join('');
  const intro = `\`${apiVersion}\`, namespaced${shortNames}.`;
  return [`<!-- ${noticeOf(source)} -->\n\n# ${kind} fields\n\n${intro}\n\n${root.description}\n`, ...sections].join(
    '\n',
  );
}

/** Such as `route-filter` for RouteFilter. */
function pageName(kind: string): string {
  return kind === 'BackendLBPolicy' ? 'policy' : kind.replace(/(?<!^)[A-Z]/g, '-$&').toLowerCase();
}

async function filesOf(definition: Definition): Promise<[string, string][]> {
  const { source, crd, kind, root } = definition;
  const [name, notice] = [basename(source, '.yaml'), noticeOf(source)];
  // Kubernetes reads YAML 1.1, where more words than `true` and `false` are booleans.
  const manifest = stringify(crd, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 120 });
  const schema = JSON.stringify(root, forAjv, 2);
  return [
    [`crds/${name}.generated.ts`, await types(definition)],
    [`crds/${name}-schema.generated.ts`, `// ${notice}\n\nexport const schema = ${schema};\n`],
    [`charts/plimsoll/files/crds/${name}.yaml`, `# ${notice}\n${manifest}`],
    [`docs/${pageName(kind)}-reference.md`, reference(definition)],
  ];
}

function listOfKinds(definitions: readonly Definition[]): string {
  const lines = (line: (definition: Definition, name: string) => string): string =>
    definitions.map((definition) => line(definition, basename(definition.source, '.yaml'))).join('\n');
  return `// ${noticeOf('crds/*.yaml')}
${lines((_, name) => `import { schema as ${name} } from './${name}-schema.generated.ts';`)}
${lines(({ kind }, name) => `import type { ${kind}Spec } from './${name}.generated.ts';`)}

/** The kinds that Plimsoll defines. */
export const OWN_KINDS = [${definitions.map(({ kind }) => `'${kind}'`).join(', ')}] as const;

export interface OwnSpecs {
${lines(({ kind }) => `  ${kind}: ${kind}Spec;`)}
}

export const DEFINITIONS = {
${lines(
  ({ kind, apiVersion, crd }, name) =>
    `  ${kind}: { apiVersion: '${apiVersion}', plural: '${crd.spec.names.plural}', schema: ${name} },`,
)}
};
`;
}

export async function crdFiles(): Promise<Record<string, string>> {
  const definitions = globSync('crds/*.yaml').toSorted().map(read);
  const files = await Promise.all(definitions.map(filesOf));
  return { ...Object.fromEntries(files.flat()), 'crds/kinds.generated.ts': listOfKinds(definitions) };
}
