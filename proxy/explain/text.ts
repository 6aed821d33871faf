import { hostAndPort } from '../../platform/http-syntax.ts';
import { printable } from '../../platform/printable.ts';
import type { Match, ValueMatch } from '../../snapshot/types.ts';
import { describeName } from '../dns/wording.ts';
import type {
  Impairment,
  BackendReport,
  Explanation,
  KeyReport,
  PossibleResult,
  RetryBudgetReport,
  SessionReport,
  Verdict,
} from './explanation.ts';
import { describeFilter, describeUndecided } from './filter-text.ts';
import {
  describeBreaker,
  describeEstimates,
  describeQueue,
  describeWait,
  describeZone,
  keySource,
  percentOf,
} from './load-text.ts';
import { describeReplicas } from './replica-text.ts';

/** The JSON has the rest. */
const MAX_LISTED = 10;

export const VERDICTS: Readonly<Record<Verdict, string>> = {
  none: 'none in the request',
  valid: 'valid',
  outranked: 'valid, but an older session decides',
  idle: 'idle for longer than idleTimeout',
  expired: 'expired, by absoluteTimeout',
  wrongKey: 'wrong key: signed with one that this proxy does not have',
  foreign: "another Service's, or altered",
  malformed: 'malformed: not a Plimsoll token',
  unjudged: 'cannot be judged without the key',
  podGone: 'pod gone, so the client moves',
  podUnhealthy: 'pod unhealthy, so the client moves',
  podInDoubt: 'its pod cannot take this request, but the client keeps the session',
  podUnknown: 'its pod is not known here yet: waits up to 0.5 s, and keeps the session',
};

export const AILMENTS: Readonly<Record<Impairment, string>> = {
  terminating: 'terminating',
  notConnecting: 'a connection timed out',
  down: 'unreachable',
  ejected: 'ejected for failures in a row',
  failingChecks: 'failing its health check',
  slowStart: 'in slow start',
};

function capped(lines: readonly string[], indent = ''): string[] {
  const rest = lines.length - MAX_LISTED;
  return rest > 1 ? [...lines.slice(0, MAX_LISTED), `${indent}and ${rest} more; -o json has all`] : [...lines];
}

function labelled(label: string, ...lines: readonly string[]): string[] {
  return lines.map((line, index) => (index === 0 ? label : '').padEnd(10) + line);
}

export function destination({ endpoint, reply, queued, undecided }: PossibleResult): string {
  if (undecided) return 'the endpoint of a hash key that a filter or the proxy sets';
  if (queued) return 'the queue';
  if (reply) return `${reply.status ?? 'refused'}: ${reply.cause}${reply.location ? ` to ${reply.location}` : ''}`;
  const { name, address, port } = endpoint!;
  const socket = hostAndPort(address, port);
  return name.endsWith(`:${port}`) ? socket : `${name} (${socket})`;
}

function reasonFor({ sessions, hashKey, strategy, zone, endpointCount }: BackendReport): string {
  if (sessions.some(({ verdict }) => verdict === 'valid')) return 'by its session';
  if (hashKey?.hashed) return hashKey.value === null ? 'like all that lack the hash key' : 'by its hash key';
  if (endpointCount === 1) return 'the only endpoint';
  const where = zone?.probability === 1 ? " in the proxy's zone" : '';
  if (strategy === 'Adaptive') return `which has the least cost${where}`;
  return strategy === 'LeastRequest' ? `which has the fewest in flight${where}` : `the only one${where} fit to serve`;
}

/** Such an endpoint is tried only when no healthy one is left, and will probably fail. */
function isLastResort({ backend, endpoint }: PossibleResult, backends: readonly BackendReport[]): boolean {
  const impaired = backends.find(({ name }) => name === backend)?.impaired.find(({ name }) => name === endpoint?.name);
  return impaired?.ailments.some((ailment) => ailment !== 'terminating' && ailment !== 'slowStart') ?? false;
}

function headline({ endpoint, reply, outcomes, backends }: Explanation): string[] {
  const first = outcomes[0]!;
  if (reply) return [`${reply.status === null ? 'Is' : 'Gets'} ${destination(first)}`];
  if (first.queued && outcomes.length === 1)
    return [describeWait(backends.find(({ name }) => name === first.backend)!.breaker.queue!)];
  const unjudged = backends.some(({ sessions }) => sessions.some(({ verdict }) => verdict === 'unjudged'));
  const goes = unjudged ? 'Unless its session is valid, goes' : 'Goes';
  if (first.undecided && outcomes.length === 1) return [`${goes} to ${destination(first)}`];
  if (endpoint && isLastResort(first, backends))
    return [`Likely fails: no endpoint is healthy, so it tries ${destination(first)}`];
  if (endpoint) {
    return [`${goes} to ${destination(first)}, ${reasonFor(backends.find(({ name }) => name === first.backend)!)}`];
  }
  const shown = outcomes.slice(0, MAX_LISTED + 1);
  const width = backends.length > 1 ? Math.max(...shown.map((outcome) => destination(outcome).length)) : undefined;
  const lines = outcomes.map((outcome, index) => {
    const percent = percentOf(outcome.probability);
    const end = width && outcome.backend ? `${destination(outcome).padEnd(width)}  ${outcome.backend}` : undefined;
    const warning = index < shown.length && isLastResort(outcome, backends) ? '  unhealthy: likely fails' : '';
    return `${percent.padStart(8)}  ${end ?? destination(outcome)}${warning}`;
  });
  return [`${goes} by turn or chance to one of:`, ...capped(lines, ' '.repeat(10))];
}

function describeMatch({ method, path, pathPattern, headers = [], queryParams = [] }: Match): string {
  const test = ({ name, type, value }: ValueMatch): string => `${name} ${type === 'Exact' ? '=' : '~'} ${value}`;
  return [
    method,
    pathPattern ? `path ~ ${pathPattern}` : `${path.type} ${path.value}`,
    ...headers.map((header) => `header ${test(header)}`),
    ...queryParams.map((parameter) => `query ${test(parameter)}`),
  ]
    .filter(Boolean)
    .join(', ');
}

export function describeRule({ index, name, match }: NonNullable<Explanation['rule']>): string {
  return `spec.rules[${index}]${name ? ` (${name})` : ''}${match ? `: ${describeMatch(match)}` : ''}`;
}

function routing({ listener, route, rule, filters }: Explanation): string[] {
  const lines = listener ? labelled('Listener', listener) : [];
  if (!route || !rule) return lines;
  return [
    ...lines,
    ...labelled('Route', route.replace('/', ' ')),
    ...labelled('Rule', describeRule(rule)),
    ...labelled('Filters', ...filters.map(describeFilter)),
  ];
}

function describeSession({ name, verdict, endpoint, createdAt }: SessionReport): string {
  const facts = [endpoint && `on ${endpoint}`, createdAt && `begun ${createdAt.replace(/\.\d+/, '')}`].filter(Boolean);
  return `${name}: ${VERDICTS[verdict]}${facts.length > 0 ? ` (${facts.join(', ')})` : ''}`;
}

export function describeKey(key: KeyReport): string {
  const { value, hashed } = key;
  const source = keySource(key);
  if (key.unknown) return `not known here: a filter or the proxy sets ${source}`;
  if (value !== null) return `${JSON.stringify(value)}, from ${source}`;
  return `${source} is missing, so ${hashed ? 'the empty string is hashed' : 'endpoints take turns'}`;
}

function describeRetryBudget({ percent, interval, requests, retries, spent }: RetryBudgetReport): string {
  return `budget of ${percent}% ${spent ? 'is spent' : 'has room'}, ${retries} for ${requests} requests in ${interval}`;
}

function describeBackend(backend: BackendReport, _index: number, all: readonly BackendReport[]): string[] {
  const { name, weight, policy, outranked, sessions, strategy, hashKey, breaker, endpointCount, impaired } = backend;
  const weighed = all.length > 1 || weight === 0 ? `, weight ${weight}` : '';
  const ailing = impaired.map((one) => `${one.name}: ${one.ailments.map((ailment) => AILMENTS[ailment]).join(', ')}`);
  return [
    ...labelled('Service', `${name}${weighed}, ${endpointCount} endpoint${endpointCount === 1 ? '' : 's'}`),
    ...labelled('DNS', ...capped(backend.externalNames?.map(describeName) ?? [])),
    ...labelled('Policy', `${policy ?? 'none'}${outranked.length > 0 ? `, which beat ${outranked.join(', ')}` : ''}`),
    ...labelled('Session', ...sessions.map(describeSession)),
    ...labelled('Strategy', strategy),
    ...(hashKey ? labelled('Hash key', describeKey(hashKey)) : []),
    ...labelled('Costs', ...capped(describeEstimates(backend.estimates ?? []))),
    ...(backend.zone ? labelled('Zone', describeZone(backend.zone)) : []),
    ...labelled('Breaker', ...describeBreaker(breaker)),
    ...(breaker.queue ? labelled('Queue', ...describeQueue(breaker.queue)) : []),
    ...(backend.retryBudget ? labelled('Retries', describeRetryBudget(backend.retryBudget)) : []),
    ...labelled('Impaired', ...capped(ailing)),
  ];
}

/** The answer, then its details. */
export function explanationText(explanation: Explanation): string {
  const { filters, backends, notes } = explanation;
  const answer = [...headline(explanation), ...describeUndecided(filters)];
  const replicas = labelled('Replicas', ...describeReplicas(explanation));
  return [answer, replicas, routing(explanation), ...backends.map(describeBackend), labelled('Note', ...notes)]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map((line) => `${printable(line)}\n`).join(''))
    .join('\n');
}
