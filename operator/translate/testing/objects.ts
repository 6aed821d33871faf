import { issueCredentials } from '../../trust/issue.ts';
import { CONTROLLER_NAME } from '../translation.ts';

export const GROUP = 'gateway.networking.k8s.io';

/** `key` is `name`, in the namespace `shop`, or `namespace/name`. */
function object(kind, key, body, metadata = {}) {
  const [name, namespace = 'shop'] = key.split('/').toReversed();
  return { kind, metadata: { name, namespace, generation: 1, ...metadata }, ...body };
}

export function gatewayClass(name = 'plimsoll', spec = {}) {
  return {
    kind: 'GatewayClass',
    metadata: { name, generation: 1 },
    spec: { controllerName: CONTROLLER_NAME, ...spec },
  };
}

export function namespace(name, labels) {
  return { kind: 'Namespace', metadata: { name, labels } };
}

export function http(fields = {}) {
  return { name: 'http', protocol: 'HTTP', port: 80, ...fields };
}

export function https(certificateRefs, fields = {}) {
  return { name: 'https', protocol: 'HTTPS', port: 443, tls: { certificateRefs }, ...fields };
}

export function gateway(key = 'public', listeners = [http()], spec = {}) {
  return object('Gateway', key, { spec: { gatewayClassName: 'plimsoll', listeners, ...spec } });
}

export function to(name, fields = {}) {
  return { backendRefs: [{ name, port: 8080, ...fields }] };
}

export function route(key, spec = {}, metadata = {}) {
  return object(
    'HTTPRoute',
    key,
    { spec: { parentRefs: [{ name: 'public' }], rules: [to('orders')], ...spec } },
    metadata,
  );
}

export function routeOf(kind, key, spec = {}) {
  return { ...route(key, spec), kind };
}

export function listenerSet(key, listeners, metadata = {}, parentRef = { namespace: 'shop', name: 'public' }) {
  return object('ListenerSet', key, { spec: { parentRef, listeners } }, metadata);
}

export function caRefs(...names) {
  return { caCertificateRefs: names.map((name) => ({ group: '', kind: 'ConfigMap', name })) };
}

export function tlsPolicy(key, target, validation = caRefs('ca')) {
  const targetRefs = [{ group: '', kind: 'Service', ...target }];
  return object('BackendTLSPolicy', key, { spec: { targetRefs, validation: { hostname: 'a.com', ...validation } } });
}

export function caConfigMap(key, pem) {
  return object('ConfigMap', key, { data: { 'ca.crt': pem } });
}

export function service(key, spec = {}) {
  return object('Service', key, { spec: { ports: [{ name: 'http', port: 8080 }], ...spec } });
}

export function pod(name, address, conditions = {}) {
  return { addresses: [address], conditions, targetRef: { kind: 'Pod', name } };
}

export function slice(key, serviceName, endpoints, fields = {}) {
  const body = { addressType: 'IPv4', ports: [{ name: 'http', port: 3000 }], endpoints, ...fields };
  return object('EndpointSlice', key, body, { labels: { 'kubernetes.io/service-name': serviceName } });
}

export function policy(key, targets, features = { loadBalancing: { type: 'Random' } }, metadata = {}) {
  const targetRefs = targets.map((name) => ({ group: '', kind: 'Service', name }));
  return object('BackendLBPolicy', key, { spec: { targetRefs, ...features } }, metadata);
}

export function routeFilter(key, spec) {
  return object('RouteFilter', key, { spec });
}

export function extensionRef(name) {
  return { type: 'ExtensionRef', extensionRef: { group: 'plimsoll.dev', kind: 'RouteFilter', name } };
}

/** `content` is the text or bytes of `jwks.json`, or a value to write as JSON. */
export function keySet(kind, key, content) {
  const bytes = Buffer.from(content.constructor === Object ? JSON.stringify(content) : content);
  return object(kind, key, { data: { 'jwks.json': bytes.toString(kind === 'Secret' ? 'base64' : 'utf8') } });
}

export function hmacKeys(letter) {
  return { keys: [{ kty: 'oct', k: letter.repeat(43) }] };
}

export function grant(key, fromKind, target, fromNamespace = 'shop') {
  const group = fromKind === 'RouteFilter' ? 'plimsoll.dev' : GROUP;
  const spec = { from: [{ group, kind: fromKind, namespace: fromNamespace }], to: [{ group: '', ...target }] };
  return object('ReferenceGrant', key, { spec });
}

export function secret(key, { cert, key: privateKey }) {
  const encode = (text) => Buffer.from(text).toString('base64');
  return object('Secret', key, { data: { 'tls.crt': encode(cert), 'tls.key': encode(privateKey) } });
}

export async function keyPair(hostname = 'shop.example.com') {
  const { cert, key } = await issueCredentials(hostname, Date.now());
  return { cert, key: key.reveal() };
}
