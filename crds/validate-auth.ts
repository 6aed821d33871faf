// The rules of the parts of a RouteFilter that tell who the client is.
import type { RouteFilterSpec } from './routefilter.generated.ts';
import { checkUrlTemplate } from './validate-url-template.ts';
import { checkToken, type Path, type ValidationResult } from './validation.ts';

export type JwtSpec = NonNullable<RouteFilterSpec['jwt']>;
export type BasicAuthSpec = NonNullable<RouteFilterSpec['basicAuth']>;
type OwnAuthSpec = NonNullable<RouteFilterSpec['externalAuth']>;

/** Ours, or that of Gateway API's `ExternalAuth` filter, where the port is optional. */
export interface ExternalAuthSpec extends Omit<OwnAuthSpec, 'protocol' | 'backendRef'> {
  protocol: string;
  backendRef: Omit<OwnAuthSpec['backendRef'], 'port'> & { port?: number };
}

/** They frame or address a request, or describe one hop. Gateway API forbids these in `allowedResponseHeaders`. */
const CONTROL_HEADERS = new Set([
  'authority',
  'connection',
  'content-length',
  'expect',
  'host',
  'http2-settings',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
]);

/** A worker holds such a body several times over while it makes the call. */
export const MAX_FORWARDED_BODY_BYTES = 8 * 1024 * 1024;

const KEY_SOURCES = ['uri', 'configMapRef', 'secretRef'] as const;
const URL_PATH = /^([-\w/.~!$&'()*+,;=:@]|%[0-9a-f]{2})*$/i;
const DOT_SEGMENT = /(^|\/)(\.|%2e){1,2}(\/|$)/i;

function checkSettableHeader(name: string, path: Path, result: ValidationResult): void {
  checkToken(name, 'header', path, result);
  if (!CONTROL_HEADERS.has(name.toLowerCase())) return;
  result.error(path, `${name} controls how a request is sent, so it cannot be set; use a header such as x-user-id`);
}

/** Never quotes the URL, which may hold a password. */
function uriProblem(uri: string): string | undefined {
  const url = /\s/.test(uri) ? null : URL.parse(uri);
  if (url?.protocol !== 'https:') {
    return 'must be an HTTPS URL, such as https://login.example.com/jwks.json; or put the keys in a ConfigMap';
  }
  return url.username || url.password ? 'holds a user or password; remove it, or put the keys in a Secret' : undefined;
}

export function checkJwt({ issuer, jwks, audiences, claimsToHeaders = [] }: JwtSpec, result: ValidationResult): void {
  const path = ['spec', 'jwt'];
  const sources = KEY_SOURCES.filter((source) => jwks[source] !== undefined);
  if (sources.length === 0) result.error([...path, 'jwks'], 'has no source; set uri, configMapRef or secretRef');
  if (sources.length > 1) result.error([...path, 'jwks'], `has ${sources.join(' and ')}; keep only one`);
  const problem = jwks.uri !== undefined && uriProblem(jwks.uri);
  if (problem) result.error([...path, 'jwks', 'uri'], problem);
  if (jwks.uri && !issuer) {
    result.warn([...path, 'issuer'], 'is not set, and a provider may sign for many issuers with one key; set yours');
  }
  if (jwks.uri && !audiences) {
    const message = "is not set, so the issuer's tokens for any other application pass too; list this application's";
    result.warn([...path, 'audiences'], message);
  }
  claimsToHeaders.forEach(({ header }, index) => {
    const at = [...path, 'claimsToHeaders', index, 'header'];
    checkSettableHeader(header, at, result);
    const first = claimsToHeaders.findIndex((other) => other.header.toLowerCase() === header.toLowerCase());
    if (first < index) result.error(at, `is already set at index ${first}; give each claim its own header`);
  });
}

export function checkBasicAuth({ realm = '' }: BasicAuthSpec, result: ValidationResult): void {
  if (/\p{Cc}/u.test(realm)) result.error(['spec', 'basicAuth', 'realm'], 'has a control character; write one line');
}

export function checkCertificateHeaders(
  spec: NonNullable<RouteFilterSpec['clientCertificateHeaders']>,
  result: ValidationResult,
): void {
  const path = ['spec', 'clientCertificateHeaders'];
  const fields = Object.entries(spec);
  if (fields.length === 0) result.error(path, 'names no header; set subject, issuer, certificate or verification');
  for (const [field, header] of fields) {
    checkSettableHeader(header, [...path, field], result);
    const [first] = fields.find(([, other]) => other.toLowerCase() === header.toLowerCase())!;
    if (first !== field) result.error([...path, field], `is already set by ${first}; give each its own header`);
  }
}

function checkForwardAuth({ http = {}, forwardBody }: ExternalAuthSpec, path: Path, result: ValidationResult): void {
  if (!http.forwardAuth) return;
  const at = [...path, 'http', 'forwardAuth'];
  const target = http.forwardAuth.path;
  if (!target.startsWith('/') || !URL_PATH.test(target.replaceAll('?', '/'))) {
    result.error(
      [...at, 'path'],
      'must start with a slash, and hold only the characters of a URL; write others as %XX',
    );
  }
  for (const [field, value] of Object.entries({ path: http.path, allowedHeaders: http.allowedHeaders, forwardBody })) {
    if (value !== undefined) result.error(at, `does not go with ${field}; remove one`);
  }
}

function checkForwardBody({ forwardBody }: ExternalAuthSpec, path: Path, result: ValidationResult): void {
  if ((forwardBody?.maxSize ?? 0) <= MAX_FORWARDED_BODY_BYTES) return;
  const message = `must be at most ${MAX_FORWARDED_BODY_BYTES}, since the body is held in memory; lower it`;
  result.error([...path, 'forwardBody', 'maxSize'], message);
}

export function checkExternalAuth(spec: ExternalAuthSpec, path: Path, result: ValidationResult): void {
  if (spec.protocol !== 'HTTP' && spec.protocol !== 'GRPC') result.error([...path, 'protocol'], 'must be HTTP or GRPC');
  const { group = '', kind = 'Service' } = spec.backendRef;
  if (group !== '') {
    result.error([...path, 'backendRef', 'group'], `${JSON.stringify(group)} is not the core group; set it to ""`);
  }
  if (kind !== 'Service') {
    result.error([...path, 'backendRef', 'kind'], `${JSON.stringify(kind)} cannot be an auth service; name a Service`);
  }
  for (const [field, protocol] of [
    ['http', 'HTTP'],
    ['grpc', 'GRPC'],
  ] as const) {
    if (spec[field] && spec.protocol !== protocol) {
      result.error([...path, field], `does not apply when protocol is ${spec.protocol}; remove it, or use ${protocol}`);
    }
    spec[field]?.allowedHeaders?.forEach((name, index) =>
      checkToken(name, 'header', [...path, field, 'allowedHeaders', index], result),
    );
  }
  spec.http?.allowedResponseHeaders?.forEach((name, index) =>
    checkSettableHeader(name, [...path, 'http', 'allowedResponseHeaders', index], result),
  );
  checkForwardBody(spec, path, result);
  checkForwardAuth(spec, path, result);
  if (spec.http?.signInUrl !== undefined) checkUrlTemplate(spec.http.signInUrl, [...path, 'http', 'signInUrl'], result);
  const prefix = spec.http?.path ?? '';
  if (!URL_PATH.test(prefix)) {
    result.error([...path, 'http', 'path'], 'must hold only the characters of a URL path; write others as %XX');
  } else if (DOT_SEGMENT.test(prefix)) {
    result.error([...path, 'http', 'path'], 'has a segment that is . or ..; remove it');
  }
}
