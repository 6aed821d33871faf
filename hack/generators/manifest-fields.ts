// The versions, field names and defaults of each kind that the CLI reads. The model packages that check types and
// bounds have none of these at run time.
import { execFileSync } from 'node:child_process';
import { globSync, readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import * as client from '@kubernetes/client-node/dist/gen/models/all.js';
import { parse } from 'yaml';
import type { Shape } from '../../cli/manifests/shape.ts';
import { KINDS } from '../../operator/translate/translation.ts';

interface Schema {
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly items?: Schema;
  readonly default?: unknown;
}

interface Crd {
  readonly group: string;
  readonly names: { readonly kind: string };
  readonly versions: readonly { name: string; served: boolean; schema: { openAPIV3Schema: Schema } }[];
}

interface Model {
  readonly attributeTypeMap: readonly { readonly baseName: string; readonly type: string }[];
}

/** The fields of Gateway API's experimental channel that Plimsoll implements. */
const IMPLEMENTED = new Set([
  'HTTPRoute.spec.rules.filters.externalAuth',
  'HTTPRoute.spec.rules.backendRefs.filters.externalAuth',
]);

/** Fields of older experimental CRDs, by the field that held them. Translation says what has replaced them. */
const REMOVED: Readonly<Record<string, string>> = {
  'Gateway.spec': 'backendTLS',
  'Gateway.spec.listeners.tls': 'frontendValidation',
  'ListenerSet.spec.listeners.tls': 'frontendValidation',
};

/** The API server sets its own kinds' defaults in code. These are the ones that affect routing. */
const BUILT_IN_DEFAULTS: Readonly<Record<string, unknown>> = {
  'V1ServiceSpec.type': 'ClusterIP',
  'V1ServicePort.protocol': 'TCP',
  'V1EndpointSlice.endpoints': [],
  'DiscoveryV1EndpointPort.name': '',
  'DiscoveryV1EndpointPort.protocol': 'TCP',
};

/** Plimsoll does not read inside these, so any field is accepted there. */
const UNREAD_MODELS = new Set([
  'V1OwnerReference',
  'V1ManagedFieldsEntry',
  'V1SessionAffinityConfig',
  'V1EndpointHints',
]);

function readCrds(pattern: string): Map<string, Crd> {
  const crds = globSync(pattern).map((file) => (parse(readFileSync(file, 'utf8')) as { spec: Crd }).spec);
  return new Map(crds.map((crd) => [crd.names.kind, crd]));
}

function servedVersions({ group, versions }: Crd): string[] {
  return versions.filter(({ served }) => served).map(({ name }) => `${group}/${name}`);
}

function specOf({ versions }: Crd): Schema {
  return versions[0]!.schema.openAPIV3Schema.properties!.spec!;
}

/** A field that only the experimental schema has is marked as unsupported. */
function shapeOfSchema(path: string, standard: Schema, experimental: Schema): Shape {
  const [stable, all] = [standard, experimental].map((schema) => (schema.items ?? schema).properties);
  const fields: Record<string, Shape> = {};
  for (const [name, field] of Object.entries(all ?? {})) {
    const supported = IMPLEMENTED.has(`${path}.${name}`) ? field : stable?.[name];
    fields[name] = supported ? shapeOfSchema(`${path}.${name}`, supported, field) : { unsupported: true };
  }
  if (REMOVED[path]) fields[REMOVED[path]] = { unsupported: true };
  return { ...(all && { fields }), ...('default' in standard && { default: standard.default }) };
}

/** The Kubernetes client's models are generated from the API server's OpenAPI document. */
function shapeOfModel(name: string): Shape {
  const model = (client as unknown as Record<string, Model | undefined>)[name];
  if (!model?.attributeTypeMap || UNREAD_MODELS.has(name)) return {};
  const fields = model.attributeTypeMap.map(({ baseName, type }) => {
    const fallback = BUILT_IN_DEFAULTS[`${name}.${baseName}`];
    const shape = shapeOfModel(type.replace(/^Array<(.*)>$/, '$1'));
    return [baseName, fallback === undefined ? shape : { ...shape, default: fallback }] as const;
  });
  return { fields: Object.fromEntries(fields) };
}

function sourceOf(value: unknown): string {
  return inspect(value, { depth: null, breakLength: 120, compact: 2 });
}

export function manifestFieldFiles(): Record<string, string> {
  const folder = execFileSync('hack/cluster', ['crds'], { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
  const [standard, experimental] = ['standard', 'experimental'].map((channel) =>
    readCrds(`{${folder.trim()}/../${channel}/gateway.networking.k8s.io_!(vap_*),crds/*}.yaml`),
  );
  const versions: Record<string, string[]> = {};
  const shapes: Record<string, Shape> = {};
  for (const kind of KINDS) {
    const [crd, experimentalCrd] = [standard!.get(kind), experimental!.get(kind)];
    if (crd && experimentalCrd) {
      versions[kind] = [...new Set([...servedVersions(crd), ...servedVersions(experimentalCrd)])];
      shapes[kind] = { fields: { spec: shapeOfSchema(`${kind}.spec`, specOf(crd), specOf(experimentalCrd)) } };
    } else {
      const {
        apiVersion: _version,
        kind: _kind,
        metadata: _metadata,
        status: _status,
        ...fields
      } = shapeOfModel(`V1${kind}`).fields!;
      versions[kind] = [kind === 'EndpointSlice' ? 'discovery.k8s.io/v1' : 'v1'];
      shapes[kind] = { fields };
    }
  }
  return {
    'cli/manifests/fields.generated.ts': `// Generated from Gateway API's CRDs, ours and the Kubernetes client's models by \`npm run generate\`. Do not edit.
import type { Kind } from '../../operator/translate/translation.ts';
import type { Shape } from './shape.ts';

/** The preferred version is first. */
export const API_VERSIONS: Readonly<Record<Kind, readonly [string, ...string[]]>> = ${sourceOf(versions)};

const metadata: Shape = ${sourceOf({ ...shapeOfModel('V1ObjectMeta'), default: {} })};

const common = { apiVersion: {}, kind: {}, metadata };

/** \`status\` is left out, since it is never read. */
export const SHAPES: Readonly<Record<Kind, Shape>> = {
${KINDS.map((kind) => `${kind}: { fields: { ...common, ...${sourceOf(shapes[kind]!.fields)} } },`).join('\n')}
};
`,
  };
}
