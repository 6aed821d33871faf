import type { ErrorObject, ValidateFunction } from 'ajv';
import { LineCounter, parseAllDocuments } from 'yaml';
import { plainMessage, decodeText, readSettingsFile } from '../../platform/text-file.ts';
import { YAML_DIALECT, yamlMessage } from '../../platform/yaml-dialect.ts';
import { isRecord } from '../../snapshot/shape.ts';
import { storeAccess, type StoreSettings } from '../filters/rate-limit/store-settings.ts';
import { TrustedProxies } from '../routing/client.ts';
import { isIP } from '../transport/addresses.ts';
import type { TransportName } from '../transport/network.ts';
import { validate } from './config-schema.generated.ts';
import { SECRET_HEADER } from './secret-headers.generated.ts';

export interface DataplaneConfig {
  /** Absent: as many as suit the machine. */
  readonly workers: number | undefined;
  readonly transport: TransportName;
  /** Absent: its node's, if an operator tells it. */
  readonly zone: string | undefined;
  readonly sessionKeyFile: string | undefined;
  /** 0 is no limit. */
  readonly maxInflightRequests: number;
  /** Absent: each replica limits by itself. */
  readonly rateLimitStore: StoreSettings | undefined;
  readonly trustedProxies: readonly string[];
  /** Whether trusted proxies may name the client in a PROXY header. */
  readonly proxyProtocol: boolean;
  /** Patterns. Translation applies them to backends, and workers to the hosts of key sets. */
  readonly externalNames: readonly string[];
  readonly adminAddress: string;
  readonly shutdownDelayMs: number;
  readonly drainMs: number;
  readonly logLevel: string;
  readonly accessLog: boolean;
  /** Names in lower case, each once. */
  readonly accessLogHeaders: { readonly request: readonly string[]; readonly response: readonly string[] };
  readonly requestId: boolean;
  /** Absent: off. `endpoint` is an OTLP/HTTP base URL. */
  readonly tracing: { readonly endpoint: string; readonly sampleRatio: number } | undefined;
  /** Whether requests and streams are counted. */
  readonly requestMetrics: boolean;
}

/** `dataplane.config`, as the chart's values.schema.json defines it. */
interface Settings {
  workers?: number;
  transport?: TransportName;
  zone?: string;
  session_persistence?: { secret_key_file?: string };
  circuit_breaker?: { max_inflight_requests?: number };
  rate_limit?: { url?: string; timeout_ms?: number; password_file?: string; ca_file?: string; key_prefix?: string };
  trusted_proxies?: string[];
  proxy_protocol?: boolean;
  external_names?: string[];
  admin?: { address?: string };
  shutdown?: { delay_seconds?: number; drain_seconds?: number };
  log_level?: string;
  access_log?: boolean;
  access_log_headers?: { request?: string[]; response?: string[] };
  request_id?: boolean;
  tracing?: { endpoint?: string; sample_ratio?: number };
  request_metrics?: boolean;
}

interface Values {
  readonly dataplane?: {
    readonly config?: unknown;
    readonly sessionPersistence?: object | null;
    readonly rateLimit?: { readonly existingSecret?: unknown } | null;
  } | null;
}

const isSettings = validate as unknown as ValidateFunction<Settings>;

function describeError({ instancePath, schemaPath, params, parentSchema = {} }: ErrorObject): string {
  if (schemaPath.startsWith('#/then')) {
    return "dataplane.config.proxy_protocol needs dataplane.config.trusted_proxies: list the load balancer's CIDRs there";
  }
  const setting = `dataplane.config${instancePath.replaceAll('/', '.')}`;
  const { type, minimum, maximum, properties, enum: choices } = parentSchema;
  if ('additionalProperty' in params) {
    return `${setting}.${params.additionalProperty} is not a setting; there are: ${Object.keys(properties).join(', ')}`;
  }
  if (/\/(?:namePattern|collectorUrl|headerName)\//.test(schemaPath))
    return `${setting} must be ${parentSchema.description}`;
  if (schemaPath.endsWith('/maxItems')) return `${setting} may have at most ${params.limit} entries`;
  if ('pattern' in params) return `${setting} must match ${params.pattern}`;
  const expected: Record<string, string> = {
    integer: `a whole number from ${minimum} to ${maximum}`,
    number: `a number from ${minimum} to ${maximum}`,
    boolean: 'true or false',
    string: 'a string',
    array: 'a list',
    object: 'a mapping',
  };
  return `${setting} must be ${expected[type] ?? `one of ${choices.join(', ')}`}`;
}

/** As in Helm, a null or empty value counts as unset. `a.b: 1` is read as `a: { b: 1 }`. */
function normalise(value: unknown): unknown {
  if (!isRecord(value)) return value === null || value === '' ? undefined : value;
  const fields = new Map<string, unknown>();
  for (const [key, written] of Object.entries(value)) {
    const [name = '', inner] = key.split(/\.(.*)/s);
    const [earlier, field] = [fields.get(name), normalise(inner === undefined ? written : { [inner]: written })];
    fields.set(name, isRecord(earlier) && isRecord(field) ? { ...earlier, ...field } : (field ?? earlier));
  }
  return Object.fromEntries(fields);
}

function storeOf({ rate_limit: store = {} }: Settings): StoreSettings | undefined {
  const { url, password_file: passwordFile, ca_file: caFile, key_prefix = 'plimsoll', timeout_ms = 250 } = store;
  return url === undefined ? undefined : { url, passwordFile, caFile, keyPrefix: key_prefix, timeoutMs: timeout_ms };
}

function checkLoggedHeaders({ access_log_headers: lists }: Settings): void {
  for (const side of ['request', 'response'] as const) {
    const name = lists?.[side]?.find((one) => SECRET_HEADER.test(one));
    if (name === undefined) continue;
    throw new Error(
      `dataplane.config.access_log_headers.${side} names ${name}, which carries credentials or sessions and is never logged; remove it`,
    );
  }
}

function loggedHeadersOf({ access_log_headers: lists = {} }: Settings): DataplaneConfig['accessLogHeaders'] {
  const distinct = (names: string[] = []): string[] => [...new Set(names.map((name) => name.toLowerCase()))];
  return { request: distinct(lists.request), response: distinct(lists.response) };
}

function tracingOf({ tracing = {} }: Settings): DataplaneConfig['tracing'] {
  const { endpoint, sample_ratio: sampleRatio = 0.01 } = tracing;
  return endpoint === undefined ? undefined : { endpoint, sampleRatio };
}

function checkSettings(config: unknown): Settings {
  const settings = normalise(config) ?? {};
  if (!isSettings(settings)) throw new Error(describeError(isSettings.errors![0]!));
  const store = storeOf(settings);
  if (store) storeAccess(store);
  checkLoggedHeaders(settings);
  const endpoint = settings.tracing?.endpoint;
  if (endpoint && !URL.canParse(endpoint)) throw new Error('dataplane.config.tracing.endpoint has a malformed host');
  const address = settings.admin?.address;
  if (address && !isIP(address)) throw new Error('dataplane.config.admin.address must be an IP address');
  try {
    new TrustedProxies(settings.trusted_proxies ?? []);
  } catch (cause) {
    throw new Error(`dataplane.config.trusted_proxies is wrong: ${(cause as Error).message}`, { cause });
  }
  return settings;
}

/** Of Helm's sources for the session key, the proxy can read only a file. Ignoring another would lose sessions. */
function settingsOf({ dataplane }: Values): Settings {
  if (typeof dataplane !== 'object') throw new Error('the settings belong under dataplane.config');
  let settings = checkSettings(dataplane?.config);
  if (dataplane?.rateLimit?.existingSecret) {
    throw new Error(
      'dataplane.rateLimit.existingSecret works only through Helm; here, set dataplane.config.rate_limit.password_file',
    );
  }
  for (const [name, value] of Object.entries(dataplane?.sessionPersistence ?? {})) {
    if (!value) continue;
    const source = `dataplane.sessionPersistence.${name}`;
    if (settings.session_persistence?.secret_key_file) {
      throw new Error(`${source} is a second source for the session key; keep only one`);
    }
    if (name !== 'sharedSecretFile') {
      throw new Error(
        `${source} works only through Helm; here, set dataplane.config.session_persistence.secret_key_file`,
      );
    }
    settings = checkSettings({ ...settings, session_persistence: { secret_key_file: value } });
  }
  return settings;
}

function parseValues(source: string): Values | undefined {
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(source, { ...YAML_DIALECT, lineCounter, prettyErrors: false });
  const [error] = documents.flatMap(({ errors }) => errors);
  let values: Values[];
  try {
    if (error) throw error;
    values = documents.flatMap((document) => (document.toJS() as Values | null) ?? []);
  } catch (cause) {
    const place = error ? `line ${lineCounter.linePos(error.pos[0]).line}` : 'it';
    throw new Error(`${place} is not valid YAML: ${yamlMessage(cause as Error)}`, { cause });
  }
  if (values.length > 1) throw new Error('it holds several documents; remove the --- between them');
  return values[0];
}

function readSettings(path: string, extract = settingsOf): Settings {
  try {
    const values = parseValues(decodeText(readSettingsFile(path)));
    return values === undefined ? {} : extract(values);
  } catch (error) {
    throw new Error(`${path}: ${plainMessage(error)}`, { cause: error });
  }
}

/** For `check`, which may be given a release's Helm values, with a session key that only Helm can read. */
export function loadExternalNames(path: string): readonly string[] {
  return readSettings(path, ({ dataplane }) => checkSettings(dataplane?.config)).external_names ?? [];
}

/** The file has the shape of the Helm values. Values that are not the proxy's are ignored. */
export function loadDataplaneConfig(path: string | undefined): DataplaneConfig {
  const settings = path === undefined ? {} : readSettings(path);
  return {
    workers: settings.workers,
    transport: settings.transport ?? 'direct',
    zone: settings.zone,
    sessionKeyFile: settings.session_persistence?.secret_key_file,
    maxInflightRequests: settings.circuit_breaker?.max_inflight_requests ?? 0,
    rateLimitStore: storeOf(settings),
    trustedProxies: settings.trusted_proxies ?? [],
    proxyProtocol: settings.proxy_protocol ?? false,
    externalNames: settings.external_names ?? [],
    adminAddress: settings.admin?.address ?? '127.0.0.1',
    shutdownDelayMs: (settings.shutdown?.delay_seconds ?? 0) * 1000,
    drainMs: (settings.shutdown?.drain_seconds ?? 25) * 1000,
    logLevel: settings.log_level ?? 'info',
    accessLog: settings.access_log ?? false,
    accessLogHeaders: loggedHeadersOf(settings),
    requestId: settings.request_id ?? false,
    tracing: tracingOf(settings),
    requestMetrics: settings.request_metrics ?? true,
  };
}
