import { isIP } from 'node:net';
import type { IHTTPRouteFilter } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/HTTPRouteFilter';
import { durationMs } from '../../crds/duration.ts';
import type { Path, Problem } from '../../crds/validate.ts';
import type { Metadata, Resources } from '../../operator/translate/resources.ts';
import type { Kind } from '../../operator/translate/translation.ts';

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
export const DNS_NAME = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const URL_PATH = /^\/([-\w/.~!$&'()*+,;=:@]|%[0-9a-f]{2})*$/i;
export const NOT_NORMALISED = /\/\/|\/\.\.?(\/|$)|%2f/i;

export function unless(isValid: unknown, path: Path, message: string): Problem[] {
  return isValid ? [] : [{ path, message }];
}

export function checkMetadata({ name, namespace }: Partial<Metadata>): Problem[] {
  if (!name) return [{ path: ['metadata', 'name'], message: 'is required' }];
  const rule = 'lower-case letters, digits and inner hyphens';
  return [
    ...unless(DNS_NAME.test(name), ['metadata', 'name'], `must be at most 253 ${rule} or dots`),
    ...unless(!namespace || DNS_LABEL.test(namespace), ['metadata', 'namespace'], `must be at most 63 ${rule}`),
  ];
}

function checkPorts(list: Path, ports: readonly { readonly name?: string; readonly port?: number }[] = []): Problem[] {
  return ports.flatMap(({ name = '', port = 1 }, index) => [
    ...unless(port >= 1 && port <= 65_535, [...list, index, 'port'], 'must be from 1 to 65535'),
    ...unless(
      ports.findIndex((other) => (other.name ?? '') === name) === index,
      [...list, index, 'name'],
      'must differ from the other names in this list',
    ),
  ]);
}

function checkListeners({ spec: { listeners } }: Resources['Gateway' | 'ListenerSet']): Problem[] {
  const misplaced = listeners.flatMap(({ protocol, tls, hostname }, index) => {
    const at = ['spec', 'listeners', index];
    const hasNoHostname = protocol === 'TCP' || protocol === 'UDP';
    return [
      ...unless(
        !tls || !(hasNoHostname || protocol === 'HTTP'),
        [...at, 'tls'],
        'needs protocol HTTPS or TLS; change that, or remove tls',
      ),
      ...unless(
        !hostname || !hasNoHostname,
        [...at, 'hostname'],
        `is not allowed with protocol ${protocol}; remove it`,
      ),
    ];
  });
  return [...checkPorts(['spec', 'listeners'], listeners), ...misplaced];
}

function checkPath(
  at: Path,
  { type, value = '/' }: { readonly type?: string; readonly value?: string } = {},
): Problem[] {
  if (type === 'RegularExpression') return [];
  if (!URL_PATH.test(value)) {
    return [{ path: at, message: 'must start with / and hold only the characters of a URL path; write others as %XX' }];
  }
  return unless(!NOT_NORMALISED.test(value), at, 'must not hold //, %2F, or a segment that is . or ..');
}

function checkFilters(at: Path, filters: readonly IHTTPRouteFilter[] = []): Problem[] {
  return filters.flatMap(({ externalAuth }, index) =>
    unless(
      (externalAuth?.forwardBody?.maxSize ?? 0) >= 0,
      [...at, 'filters', index, 'externalAuth', 'forwardBody', 'maxSize'],
      'must be 0 or more; 0 sends no body',
    ),
  );
}

function checkHttpRoute({ spec }: Resources['HTTPRoute']): Problem[] {
  return (spec.rules ?? []).flatMap(
    ({ matches = [], timeouts = {}, retry = {}, filters, backendRefs = [] }, ruleIndex) => {
      const rule = ['spec', 'rules', ruleIndex];
      const requestMs = durationMs(timeouts.request ?? '0s');
      return [
        ...matches.flatMap(({ path }, index) => checkPath([...rule, 'matches', index, 'path', 'value'], path)),
        ...unless(
          requestMs === 0 || durationMs(timeouts.backendRequest ?? '0s') <= requestMs,
          [...rule, 'timeouts', 'backendRequest'],
          'must not be longer than timeouts.request',
        ),
        ...unless((retry.attempts ?? 0) >= 0, [...rule, 'retry', 'attempts'], 'must be 0 or more; 0 turns retries off'),
        ...checkFilters(rule, filters),
        ...backendRefs.flatMap((ref, index) => checkFilters([...rule, 'backendRefs', index], ref.filters)),
      ];
    },
  );
}

function checkSlice({ addressType, endpoints, ports }: Resources['EndpointSlice']): Problem[] {
  const addresses = (addressType === 'FQDN' ? [] : (endpoints ?? [])).flatMap((endpoint, index) =>
    unless(
      endpoint.addresses.length > 0 && endpoint.addresses.every((address) => `IPv${isIP(address)}` === addressType),
      ['endpoints', index, 'addresses'],
      `must hold an ${addressType} address with no port, such as ${addressType === 'IPv4' ? '127.0.0.1' : '"::1"'}`,
    ),
  );
  return [...checkPorts(['ports'], ports), ...addresses];
}

const RULES: { readonly [K in Kind]?: (object: Resources[K]) => Problem[] } = {
  Gateway: checkListeners,
  ListenerSet: checkListeners,
  HTTPRoute: checkHttpRoute,
  Service: ({ spec }) => checkPorts(['spec', 'ports'], spec?.ports),
  EndpointSlice: checkSlice,
};

/** The API server's rules that are not in the models' schemas, but that translation relies on. */
export function checkAdmission<K extends Kind>(kind: K, object: Resources[K]): Problem[] {
  return [...checkMetadata(object.metadata), ...(RULES[kind]?.(object) ?? [])];
}
