// Writes `spec.config` of the GatewayParameters CRD, from the chart's schema of `dataplane.config`.
import { readFileSync } from 'node:fs';
import { stringify } from 'yaml';

const SOURCE = 'charts/plimsoll/values.schema.json';
const CRD = 'crds/gatewayparameters.yaml';
const MARKER = /^( *)# The rest of this file is generated .*\n/m;
/** Only a setting with this keyword may differ between Gateways. It is not inherited, so a new setting lacks it. */
export const PER_GATEWAY = 'x-per-gateway';

interface Schema {
  readonly [PER_GATEWAY]?: true;
  readonly $ref?: string;
  readonly description?: string;
  readonly enum?: readonly unknown[];
  readonly items?: Schema;
  readonly properties?: Readonly<Record<string, Schema>>;
}

type Definitions = Readonly<Record<string, Schema>>;

/** A CRD can have no `$ref`, and needs a type for every value. */
function inline({ $ref, [PER_GATEWAY]: _mark, ...own }: Schema, definitions: Definitions): Schema {
  const schema = { ...own, ...($ref && definitions[$ref.replace('#/definitions/', '')]), ...own };
  return {
    ...schema,
    ...(schema.enum && { type: typeof schema.enum[0] }),
    ...(schema.items && { items: inline(schema.items, definitions) }),
  };
}

/** The marked settings, in the maps that hold them. */
function marked(path: string, schema: Schema, definitions: Definitions): object | undefined {
  const properties = Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    const kept = marked(`${path}.${name}`, field, definitions);
    return kept ? [[name, kept] as const] : [];
  });
  if (schema[PER_GATEWAY] && schema.properties)
    throw new Error(`${SOURCE}: put ${PER_GATEWAY} on each setting inside ${path}`);
  if (!schema[PER_GATEWAY] && properties.length === 0) return undefined;
  const result = schema[PER_GATEWAY]
    ? inline(schema, definitions)
    : { description: schema.description, type: 'object', properties: Object.fromEntries(properties) };
  if (!result.description) throw new Error(`${SOURCE}: ${path} needs a description, for the reference`);
  return result;
}

export function gatewayConfigFiles(): Record<string, string> {
  const chart = JSON.parse(readFileSync(SOURCE, 'utf8')) as Schema & { definitions: Definitions };
  const config = {
    ...marked('dataplane.config', chart.properties!.dataplane!.properties!.config!, chart.definitions),
    description: "The proxy's config. A change replaces the pods.",
  };
  const crd = readFileSync(CRD, 'utf8');
  const { 0: marker, 1: indent, index } = MARKER.exec(crd)!;
  const block = stringify({ config }, { version: '1.1', lineWidth: 100, aliasDuplicateObjects: false });
  return { [CRD]: crd.slice(0, index) + marker + block.replaceAll(/^(?=.)/gm, indent!) };
}
