// Reads an Ingress of any API version as an API server would, and gives it in the form of networking.k8s.io/v1.
import { isIP } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import { Ingress as IngressModel } from 'kubernetes-models/networking.k8s.io/v1/Ingress';
import type { IIngressBackend } from 'kubernetes-models/networking.k8s.io/v1/IngressBackend';
import type { IIngressSpec } from 'kubernetes-models/networking.k8s.io/v1/IngressSpec';
import type { Path, Problem } from '../../crds/validate.ts';
import { isRecord } from '../../snapshot/shape.ts';
import { UnreadableInput, type Finding } from '../finding.ts';
import { checkMetadata, DNS_NAME, unless } from '../manifests/admission.ts';
import { SHAPES } from '../manifests/fields.generated.ts';
import { findingAt, type Manifest, type WrittenIngress } from '../manifests/manifest.ts';
import { withoutRepeats } from '../manifests/objects.ts';
import { applyShape, type Shape } from '../manifests/shape.ts';
import { checkStructure } from '../manifests/structure.ts';

export interface Ingress {
  /** `Ingress namespace/name` */
  readonly title: string;
  readonly name: string;
  readonly namespace: string;
  readonly created?: string;
  readonly annotations: Readonly<Record<string, string>>;
  readonly spec: IIngressSpec;
  readonly locate: Manifest['locate'];
}

type Fields = Record<string, unknown>;

const OLD_VERSIONS: readonly unknown[] = ['networking.k8s.io/v1beta1', 'extensions/v1beta1'];
const PATH_TYPES = ['Prefix', 'Exact', 'ImplementationSpecific'];

/** A match holds 1,024 characters, and a regular expression needs some of them. */
const MAX_PATH_LENGTH = 900;

function shapeOf(backend: Shape, defaultBackend: string): Shape {
  const path = { fields: { path: {}, pathType: { default: 'ImplementationSpecific' }, backend } };
  const rules = { fields: { host: {}, http: { fields: { paths: path } } } };
  const tls = { fields: { hosts: {}, secretName: {} } };
  const spec = { fields: { ingressClassName: {}, [defaultBackend]: backend, tls, rules }, default: {} };
  return { fields: { apiVersion: {}, kind: {}, metadata: SHAPES.Service.fields!.metadata!, spec } };
}

const SERVICE: Shape = { fields: { name: {}, port: { fields: { name: {}, number: {} } } } };
const SHAPE = shapeOf({ fields: { service: SERVICE, resource: {} } }, 'defaultBackend');
const OLD_SHAPE = shapeOf({ fields: { serviceName: {}, servicePort: {}, resource: {} } }, 'backend');

/** Rewrites each v1beta1 backend in a value. */
function upgraded(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(upgraded);
  if (!isRecord(value)) return value;
  if (!('serviceName' in value)) return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, upgraded(v)]));
  const { serviceName: name, servicePort: port } = value;
  const isName = typeof port === 'string' && !/^\d+$/.test(port);
  return { service: { name, port: isName ? { name: port } : { number: Number(port ?? 0) } } };
}

function upgradedSpec(spec: unknown): unknown {
  if (!isRecord(spec)) return spec;
  const { backend, ...rest } = upgraded(spec) as Fields;
  return backend === undefined ? rest : { ...rest, defaultBackend: backend };
}

export function isHostname(host: string): boolean {
  return DNS_NAME.test(host.replace(/^\*\./, 'x.')) && !isIP(host);
}

function checkHost(host: string | undefined, at: Path): Problem[] {
  return unless(!host || isHostname(host), at, 'must be a hostname in lower case with no port, such as *.example.com');
}

function checkBackend({ service, resource }: IIngressBackend, at: Path): Problem[] {
  if (!service) return unless(resource, at, 'must name a Service');
  const { name, number = 0 } = service.port ?? {};
  return [
    ...unless(DNS_NAME.test(service.name), [...at, 'service', 'name'], "must be a Service's name"),
    ...unless(name || (number >= 1 && number <= 65_535), [...at, 'service', 'port'], 'needs a name, or a number'),
  ];
}

function checkSpec({ defaultBackend, rules = [], tls = [] }: IIngressSpec): Problem[] {
  const ofRules = rules.flatMap(({ host, http }, rule) => [
    ...checkHost(host, ['spec', 'rules', rule, 'host']),
    ...(http?.paths ?? []).flatMap(({ path = '', pathType, backend }, index) => {
      const at = ['spec', 'rules', rule, 'http', 'paths', index];
      const isShort = Buffer.byteLength(path) + 2 * Buffer.byteLength(path.replace(/[\w/.-]/g, '')) <= MAX_PATH_LENGTH;
      return [
        ...unless(path === '' || path.startsWith('/'), [...at, 'path'], 'must start with /'),
        ...unless(isShort, [...at, 'path'], 'is too long for an HTTPRoute; shorten it, or split it into several'),
        ...unless(PATH_TYPES.includes(pathType), [...at, 'pathType'], `must be one of ${PATH_TYPES.join(', ')}`),
        ...checkBackend(backend, [...at, 'backend']),
      ];
    }),
  ]);
  const ofTls = tls.flatMap(({ hosts = [], secretName }, entry) => [
    ...hosts.flatMap((host, index) => checkHost(host, ['spec', 'tls', entry, 'hosts', index])),
    ...unless(
      !secretName || DNS_NAME.test(secretName),
      ['spec', 'tls', entry, 'secretName'],
      "must be a Secret's name",
    ),
  ]);
  return [...ofRules, ...ofTls, ...(defaultBackend ? checkBackend(defaultBackend, ['spec', 'defaultBackend']) : [])];
}

function read({ written, locate }: WrittenIngress): Ingress | Problem[] {
  const { apiVersion, kind } = IngressModel;
  const isOld = OLD_VERSIONS.includes(written.apiVersion);
  if (written.kind !== kind) return [{ path: ['kind'], message: 'is not a known kind; did you mean Ingress?' }];
  if (!isOld && written.apiVersion !== apiVersion) return [{ path: ['apiVersion'], message: `must be ${apiVersion}` }];

  const misnamed: Problem[] = [];
  const shaped = applyShape(written, isOld ? OLD_SHAPE : SHAPE, [], misnamed) as Fields;
  const object = { ...shaped, apiVersion, spec: isOld ? upgradedSpec(shaped.spec) : shaped.spec };
  const malformed = [...misnamed, ...withoutRepeats(checkStructure(IngressModel, object), misnamed)];
  if (malformed.length > 0) return malformed;
  const { metadata = {}, spec = {} } = object as Partial<IngressModel>;
  const refused = [...checkMetadata(metadata), ...checkSpec(spec)];
  if (refused.length > 0) return refused;

  const { name = '', creationTimestamp: created, annotations = {} } = metadata;
  const namespace = metadata.namespace || 'default';
  return { title: `Ingress ${namespace}/${name}`, name, namespace, created, annotations, spec, locate };
}

/** ingress-nginx's order: the oldest first, and then by name, descending. One that was never applied is the newest. */
function byPrecedence(a: Ingress, b: Ingress): number {
  const [first, second] = [a, b].map(({ created }) => (created ? Date.parse(created) : Number.MAX_SAFE_INTEGER));
  return first! - second! || (a.title > b.title ? -1 : 1);
}

/** Gives them in the order in which they win a path. Throws `UnreadableInput`. */
export function readIngresses(all: readonly WrittenIngress[]): Ingress[] {
  const ingresses = new Map<string, Ingress>();
  const errors: Finding[] = [];
  for (const written of all) {
    const ingress = read(written);
    if (Array.isArray(ingress)) {
      errors.push(...ingress.map((problem) => findingAt(written, 'error', problem)));
      continue;
    }
    const first = ingresses.get(ingress.title) ?? ingress;
    ingresses.set(ingress.title, first);
    if (isDeepStrictEqual([first.spec, first.annotations], [ingress.spec, ingress.annotations])) continue;
    const message = `${ingress.title} is already defined differently at ${first.locate([])}; remove or rename one`;
    errors.push({ severity: 'error', place: ingress.locate([]), message });
  }
  if (errors.length > 0) throw new UnreadableInput(errors);
  return [...ingresses.values()].toSorted(byPrecedence);
}
