import { BackendTLSPolicy } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/BackendTLSPolicy';
import { Gateway } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/Gateway';
import { GatewayClass } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/GatewayClass';
import { GRPCRoute } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/GRPCRoute';
import { HTTPRoute } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/HTTPRoute';
import { ListenerSet } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/ListenerSet';
import { ReferenceGrant } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/ReferenceGrant';
import { TCPRoute } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1alpha2/TCPRoute';
import { TLSRoute } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1alpha2/TLSRoute';
import { UDPRoute } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1alpha2/UDPRoute';
import { Ajv, type ErrorObject } from 'ajv';
import { EndpointSlice } from 'kubernetes-models/discovery.k8s.io/v1/EndpointSlice';
import { ConfigMap } from 'kubernetes-models/v1/ConfigMap';
import { Namespace } from 'kubernetes-models/v1/Namespace';
import { Secret } from 'kubernetes-models/v1/Secret';
import { Service } from 'kubernetes-models/v1/Service';
import { DEFINITIONS, isOwnKind, type OwnKind } from '../../crds/kinds.ts';
import { fieldPath, type Problem } from '../../crds/validate.ts';
import type { Kind } from '../../operator/translate/translation.ts';
import { isRecord } from '../../snapshot/shape.ts';

type Model = { readonly apiVersion: string } & (new (data: never) => { validate(): void });

/** TLS, TCP and UDP routes use the v1alpha2 models, which accept all that later versions accept. */
const MODELS: Readonly<Record<Exclude<Kind, OwnKind>, Model>> = {
  GatewayClass,
  Gateway,
  ListenerSet,
  HTTPRoute,
  GRPCRoute,
  TLSRoute,
  TCPRoute,
  UDPRoute,
  BackendTLSPolicy,
  ReferenceGrant,
  Namespace,
  Service,
  EndpointSlice,
  Secret,
  ConfigMap,
};

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of fields',
};

const FORMAT_NAMES: Readonly<Record<string, string>> = {
  byte: 'base64, with no spaces; plain text belongs in stringData',
  'date-time': 'a time such as 2026-01-31T12:00:00Z',
  int32: 'a whole number below 2147483648',
};

const DNS_NAME = String.raw`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`;

/** It compiles each schema once, when first asked. */
const ajv = new Ajv({ allErrors: true, strict: false, validateFormats: false, meta: false, validateSchema: false });

function modelErrors(model: Model, object: object): ErrorObject[] {
  try {
    new model(object as never).validate();
    return [];
  } catch (error) {
    const { errors } = error as { errors?: ErrorObject[] };
    if (!errors) throw error;
    return errors;
  }
}

/** Bounds that are higher in Gateway API 1.6 than in the models. */
const RAISED_BOUNDS: Partial<Record<Kind, readonly (readonly [RegExp, number])[]>> = {
  TLSRoute: [[/^\/spec\/hostnames$/, 1024]],
  Gateway: [
    [/^\/spec\/infrastructure\/annotations$/, 16],
    [/\/validation\/caCertificateRefs$/, 16],
  ],
};

function withRaisedBound(kind: Kind, object: object, error: ErrorObject): ErrorObject[] {
  const [, bound] = RAISED_BOUNDS[kind]?.find(([path]) => path.test(error.instancePath)) ?? [];
  if (bound === undefined || !['maxItems', 'maxProperties'].includes(error.keyword)) return [error];
  const size = Object.keys(locate(error, object).value as object).length;
  return size > bound ? [{ ...error, message: `must have at most ${bound}` }] : [];
}

/** The models know only the standard channel's types of filter. */
function isExternalAuth(error: ErrorObject, object: object): boolean {
  return /\/filters\/\d+\/type$/.test(error.instancePath) && locate(error, object).value === 'ExternalAuth';
}

function schemaErrors(kind: Kind, object: Record<string, unknown>): ErrorObject[] {
  if (!isOwnKind(kind)) {
    const errors = modelErrors(MODELS[kind], { ...object, apiVersion: MODELS[kind].apiVersion });
    return errors
      .filter((error) => !isExternalAuth(error, object))
      .flatMap((error) => withRaisedBound(kind, object, error));
  }
  const validate = ajv.compile(DEFINITIONS[kind].schema);
  validate(object);
  // A CRD leaves metadata to the API server, which checks it in the same way for every kind.
  return [...modelErrors(Namespace, { metadata: object.metadata }), ...(validate.errors ?? [])];
}

function typeFix(type: string, value: unknown): string {
  if (type === 'string' && typeof value !== 'object') return '; put it in quotes';
  if (type === 'array') return '; start each item with "- "';
  const quoted = type === 'integer' ? /^\d+$/ : /^(true|false)$/;
  return type !== 'object' && typeof value === 'string' && quoted.test(value) ? '; remove the quotes' : '';
}

/** Never quotes the value, which may be a key. */
function explain({ keyword, params, message }: ErrorObject, value: unknown): string {
  const { type = '', pattern = '', format = '' } = params as Record<string, string | undefined>;
  switch (keyword) {
    case 'required':
      return 'is required';
    case 'type':
      return `must be ${TYPE_NAMES[type] ?? type}${typeFix(type, value)}`;
    case 'enum':
      return `must be one of ${(params.allowedValues as unknown[]).filter(Boolean).join(', ')}`;
    case 'format':
      return `must be ${FORMAT_NAMES[format] ?? format}`;
    case 'pattern':
      if (pattern.includes('(h|m|s|ms)')) return 'must be a duration in h, m, s or ms, such as 30m, 1h30m or 500ms';
      if (pattern.startsWith('^(\\*\\.)?'))
        return 'must be a hostname in lower case with no port, such as *.example.com';
      if (pattern === DNS_NAME) return 'must be a name of lower-case letters, digits and inner hyphens or dots';
      if (pattern.includes('redis')) return 'must be redis://[USER@]HOST[:PORT][/DB], or rediss://…, with no password';
      return `must match ${pattern}`;
    default:
      return message ?? 'is not valid';
  }
}

function locate(error: ErrorObject, object: unknown): { path: (string | number)[]; value: unknown } {
  const path: (string | number)[] = [];
  let value = object;
  for (const token of error.instancePath.split('/').slice(1)) {
    const step = token.replaceAll('~1', '/').replaceAll('~0', '~');
    path.push(Array.isArray(value) ? Number(step) : step);
    value = Array.isArray(value) ? value[Number(step)] : isRecord(value) ? value[step] : undefined;
  }
  return { path, value };
}

function toProblem(error: ErrorObject, object: unknown): Problem {
  const { path, value } = locate(error, object);
  if (error.keyword === 'required') path.push(String(error.params.missingProperty));
  return { path, message: explain(error, value) };
}

/** Checks types, bounds and patterns. A field gets one problem, however many rules it breaks. */
export function checkStructure(kind: Kind | Model, object: Record<string, unknown>): Problem[] {
  const errors = typeof kind === 'string' ? schemaErrors(kind, object) : modelErrors(kind, object);
  const problems = errors.map((error) => toProblem(error, object));
  return [...new Map(problems.toReversed().map((problem) => [fieldPath(problem.path), problem])).values()].toReversed();
}
