import { isIP } from 'node:net';
import { parseAllDocuments } from 'yaml';
import { LOG_LEVELS } from '../../platform/log.ts';
import { plainMessage, decodeText, readSettingsFile } from '../../platform/text-file.ts';
import { YAML_DIALECT } from '../../platform/yaml-dialect.ts';
import { TrustedProxies } from '../routing/client.ts';

export interface DataplaneConfig {
  /** Absent: as many as suit the machine. */
  readonly workers: number | undefined;
  readonly sessionKeyFile: string | undefined;
  /** 0 is no limit. */
  readonly maxInflightRequests: number;
  readonly trustedProxies: readonly string[];
  /** Whether trusted proxies may name the client in a PROXY header. */
  readonly proxyProtocol: boolean;
  readonly adminAddress: string;
  readonly shutdownDelayMs: number;
  readonly drainMs: number;
  readonly logLevel: string;
  readonly accessLog: boolean;
  /** Whether requests and streams are counted. */
  readonly requestMetrics: boolean;
}

/** Returns what is wrong with a value, if anything is. */
type Check = (value: unknown) => string | undefined;

const wholeNumber =
  (min: number, max: number): Check =>
  (value) =>
    Number.isInteger(value) && Number(value) >= min && Number(value) <= max
      ? undefined
      : `must be a whole number from ${min} to ${max}`;

const text: Check = (value) => (typeof value === 'string' ? undefined : 'must be a string');

const flag: Check = (value) => (typeof value === 'boolean' ? undefined : 'must be true or false');

const cidrs: Check = (value) => {
  if (!Array.isArray(value) || value.some((item) => typeof item === 'object')) return 'must be a list of CIDRs';
  try {
    new TrustedProxies(value.map(String));
    return undefined;
  } catch (error) {
    return `is wrong: ${(error as Error).message}`;
  }
};

const SETTINGS = new Map<string, Check>([
  ['config.workers', wholeNumber(1, 256)],
  ['config.session_persistence.secret_key_file', text],
  ['config.circuit_breaker.max_inflight_requests', wholeNumber(0, 2 ** 31 - 1)],
  ['config.trusted_proxies', cidrs],
  ['config.proxy_protocol', flag],
  ['config.access_log', flag],
  ['config.request_metrics', flag],
  ['config.admin.address', (value) => text(value) ?? (isIP(value as string) ? undefined : 'must be an IP address')],
  ['config.shutdown.delay_seconds', wholeNumber(0, 86_400)],
  ['config.shutdown.drain_seconds', wholeNumber(0, 86_400)],
  [
    'config.log_level',
    (value) => (LOG_LEVELS.some((level) => level === value) ? undefined : `must be one of ${LOG_LEVELS.join(', ')}`),
  ],
]);

/** Flattens a mapping into `settings` by dotted path. As in Helm, a null or empty value counts as unset. */
function collect(value: unknown, path: string, settings: Map<string, unknown>): void {
  const check = SETTINGS.get(path);
  const below = [...SETTINGS.keys()].filter((known) => known.startsWith(`${path}.`));
  if (!check && below.length === 0) {
    throw new Error(`dataplane.${path} is not a setting; there are: ${[...SETTINGS.keys()].join(', ')}`);
  }
  if (value === null || value === undefined || value === '') return;
  if (check) {
    const problem = check(value);
    if (problem) throw new Error(`dataplane.${path} ${problem}`);
    settings.set(path, value);
  } else if (typeof value !== 'object' || Array.isArray(value)) {
    throw new Error(`dataplane.${path} must be a mapping`);
  } else {
    for (const [name, child] of Object.entries(value)) collect(child, `${path}.${name}`, settings);
  }
}

interface Values {
  readonly dataplane?: {
    readonly config?: unknown;
    readonly sessionPersistence?: Record<string, unknown> | null;
  } | null;
}

/** Helm has more sources for the key than a proxy can read by itself. Ignoring one would lose sessions silently. */
function applyHelmKeySource(values: Values, settings: Map<string, unknown>): void {
  const sources = Object.entries(values.dataplane?.sessionPersistence ?? {}).filter(([, value]) => value);
  for (const [name, value] of sources) {
    const [path, keyFile] = [`dataplane.sessionPersistence.${name}`, 'config.session_persistence.secret_key_file'];
    if (settings.has(keyFile)) throw new Error(`${path} is a second source for the session key; keep only one`);
    if (name !== 'sharedSecretFile') throw new Error(`${path} works only through Helm; here, set dataplane.${keyFile}`);
    collect(value, keyFile, settings);
  }
}

function checkProxyProtocol(settings: Map<string, unknown>): void {
  const trusted = settings.get('config.trusted_proxies') as unknown[] | undefined;
  if (settings.get('config.proxy_protocol') && !trusted?.length) {
    throw new Error(
      "dataplane.config.proxy_protocol needs dataplane.config.trusted_proxies: list the load balancer's CIDRs there",
    );
  }
}

/** Errors never show the file's lines, which may hold a key. */
function parseValues(source: string): Values | undefined {
  const documents = parseAllDocuments(source, YAML_DIALECT);
  const [error] = documents.flatMap(({ errors }) => errors);
  let values: Values[];
  try {
    if (error) throw error;
    values = documents.flatMap((document) => (document.toJS() as Values | null) ?? []);
  } catch (cause) {
    const place = error ? `line ${error.linePos?.[0].line}` : 'it';
    throw new Error(`${place} is not valid YAML: ${(cause as Error).message.replace(/(: | at line ).*/s, '')}`, {
      cause,
    });
  }
  if (values.length > 1) throw new Error('it holds several documents; remove the --- between them');
  return values[0];
}

function readSettings(path: string): Map<string, unknown> {
  const settings = new Map<string, unknown>();
  try {
    const values = parseValues(decodeText(readSettingsFile(path)));
    if (values === undefined) return settings;
    if (typeof values.dataplane !== 'object') throw new Error('the settings belong under dataplane.config');
    collect(values.dataplane?.config, 'config', settings);
    applyHelmKeySource(values, settings);
    checkProxyProtocol(settings);
    return settings;
  } catch (error) {
    throw new Error(`${path}: ${plainMessage(error)}`, { cause: error });
  }
}

/** The file has the shape of the Helm values, so whatever lies outside `dataplane.config` is left alone. */
export function loadDataplaneConfig(path: string | undefined): DataplaneConfig {
  const settings = path === undefined ? new Map<string, unknown>() : readSettings(path);
  const setting = <T>(name: string, fallback: T): T => (settings.get(`config.${name}`) ?? fallback) as T;
  return {
    workers: setting<number | undefined>('workers', undefined),
    sessionKeyFile: setting<string | undefined>('session_persistence.secret_key_file', undefined),
    maxInflightRequests: setting('circuit_breaker.max_inflight_requests', 0),
    trustedProxies: setting<string[]>('trusted_proxies', []),
    proxyProtocol: setting('proxy_protocol', false),
    adminAddress: setting('admin.address', '127.0.0.1'),
    shutdownDelayMs: setting('shutdown.delay_seconds', 0) * 1000,
    drainMs: setting('shutdown.drain_seconds', 25) * 1000,
    logLevel: setting('log_level', 'info'),
    accessLog: setting('access_log', false),
    requestMetrics: setting('request_metrics', true),
  };
}
