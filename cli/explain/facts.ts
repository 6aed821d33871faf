import type { BackendReport, Explanation, PossibleResult } from '../../proxy/explain/explanation.ts';
import { describeFilter } from '../../proxy/explain/filter-text.ts';
import { AILMENTS, describeKey, describeRule, destination, VERDICTS } from '../../proxy/explain/text.ts';

/** By subject. A replica that says nothing on a subject disagrees with none. */
export type Facts = Map<string, string>;

/** Replicas that agree on all else still pick different endpoints, since each has its own load and zone. */
function picksByItself({ strategy, zone, sessions }: BackendReport): boolean {
  if (sessions.some(({ verdict }) => verdict === 'valid')) return false;
  return strategy === 'LeastRequest' || strategy === 'Adaptive' || zone !== undefined;
}

function describeOutcomes({ outcomes, backends }: Explanation): string {
  const describe = (outcome: PossibleResult): string => {
    const backend = backends.find(({ name }) => name === outcome.backend);
    if (!outcome.endpoint || !backend) return destination(outcome);
    const isOnlyOne = !outcomes.some((other) => other !== outcome && other.endpoint && other.backend === backend.name);
    return isOnlyOne && !picksByItself(backend) ? destination(outcome) : `an endpoint of ${backend.name}`;
  };
  return [...new Set(outcomes.map(describe))].toSorted().join(', or ');
}

function backendFacts(backend: BackendReport): [string, string][] {
  const { name, weight, endpointCount, policy, strategy, sessions, hashKey, breaker, retryBudget } = backend;
  const facts = {
    Weight: String(weight),
    Endpoints: String(endpointCount),
    Policy: `${policy ?? 'none'}, ${strategy}`,
    Session: sessions.map(({ name, verdict }) => `${name}: ${VERDICTS[verdict]}`).join('; ') || 'not used',
    'Hash key': hashKey ? describeKey(hashKey) : 'not used',
    Breaker: breaker.open ? 'full' : 'has room',
    'Retry budget': retryBudget?.spent ? 'spent' : 'not spent',
  };
  return Object.entries(facts).map(([subject, fact]) => [`${subject} of ${name}`, fact]);
}

/** Slow start is left out: it begins when each replica learns of the endpoint. */
function healthFacts({ name, impaired }: BackendReport, all: readonly Explanation[]): [string, string][] {
  const ailmentsOf = new Map(impaired.map((one) => [one.name, one.ailments.filter((each) => each !== 'slowStart')]));
  const impairedAnywhere = all.flatMap(({ backends }) => backends.find((other) => other.name === name)?.impaired ?? []);
  return [...new Set(impairedAnywhere.map((endpoint) => endpoint.name))].map((endpoint) => {
    const ailments = ailmentsOf.get(endpoint)?.map((ailment) => AILMENTS[ailment]);
    return [`Health of ${endpoint} in ${name}`, ailments?.join(', ') || 'not impaired'];
  });
}

/** What replicas are expected to agree on. Counts and odds change from moment to moment, and are left out. */
export function factsOf(explanation: Explanation, all: readonly Explanation[]): Facts {
  const { listener, route, rule, filters, backends } = explanation;
  return new Map([
    ['Outcome', describeOutcomes(explanation)],
    ['Route', [listener, route, rule && describeRule(rule)].filter(Boolean).join(', ') || 'none'],
    ['Filters', filters.map(describeFilter).join('; ') || 'none'],
    ...backends.flatMap((backend) => [...backendFacts(backend), ...healthFacts(backend, all)]),
  ]);
}
