// Prints the decision that serving would act on. It takes no turn and counts nothing.
import { isDeepStrictEqual } from 'node:util';
import type { Listener, Match, Route } from '../../snapshot/types.ts';
import type { Split } from '../balancing/split.ts';
import { decideRequest, decideStream } from '../requests/decision.ts';
import type { LiveRule } from '../requests/live-rule.ts';
import type { LiveSnapshot } from '../requests/live-snapshot.ts';
import { REPLIES } from '../requests/local-replies.ts';
import { Client, type TrustedProxies } from '../routing/client.ts';
import type { PortListeners } from '../routing/listener-table.ts';
import { conditionsOf } from '../routing/match.ts';
import { PathIndex } from '../routing/path-index.ts';
import { Request } from '../routing/request.ts';
import { streamKey } from '../streams/stream-key.ts';
import { reportBackends } from './backend-reports.ts';
import type { Explanation, PossibleResult, ReplyReport, SessionReport } from './explanation.ts';
import { PreviewedRequest, previewRule, type RulePreview } from './filter-reports.ts';
import { SAMPLES, samplesOf, type Generated, type GeneratingConfig } from './generated-headers.ts';
import { withZoneOdds } from './load-reports.ts';
import { listenersFor } from './ports.ts';
import type { Question } from './question.ts';
import { merged, resultsOf, replyOf } from './results.ts';
import { reportSessions } from './session-reports.ts';

/** What `explain` needs of a worker. */
export interface ExplainContext extends GeneratingConfig {
  readonly snapshot: LiveSnapshot;
  readonly trustedProxies: TrustedProxies;
}

type Details = Partial<Pick<Explanation, 'listener' | 'route' | 'rule' | 'filters' | 'backends' | 'notes'>>;

/** A rule, or the reason for none, and the first of the samples that led to it. */
interface Matched {
  readonly rule: ReturnType<LiveSnapshot['match']>;
  readonly request: Request;
  readonly generated: Generated;
  samples: number;
}

function common<T>(values: readonly (T | null | undefined)[]): T | null {
  return values.every((value) => isDeepStrictEqual(value, values[0])) ? (values[0] ?? null) : null;
}

function conclude(outcomes: readonly PossibleResult[], details: Details): Explanation {
  const { listener = null, route = null, rule = null, filters = [], backends = [], notes = [] } = details;
  const reached = backends.filter(({ name }) => outcomes.some(({ backend }) => backend === name));
  return {
    endpoint: common(outcomes.map(({ endpoint }) => endpoint)),
    reply: common(outcomes.map(({ reply }) => reply)),
    policy: common(reached.map(({ policy }) => policy)),
    outcomes,
    listener,
    route,
    rule,
    filters,
    backends: backends.map((backend) => withZoneOdds(backend, outcomes)),
    notes,
  };
}

function answered(reply: ReplyReport, details: Details = {}): Explanation {
  return conclude([{ probability: 1, reply }], details);
}

function matchOf(route: Route, matches: readonly Match[], request: Request): Match | undefined {
  const paths = new PathIndex<Match>();
  matches.forEach((match, position) => paths.add({ route, match, position, rule: match, ...conditionsOf(match) }));
  return paths.find(request);
}

function locate(snapshot: LiveSnapshot, split: Split, request?: Request): Details {
  const { route, rules } = snapshot.routes.find((tabled) => tabled.rules.some((rule) => rule.split === split))!;
  const place = rules.findIndex((rule) => rule.split === split);
  const { index = place, name, matches } = rules[place]!.spec;
  return { route: route.name, rule: { index, name, match: request && matchOf(route, matches, request) } };
}

/** Most requests that find no route were meant for another host. */
function hostsServed(snapshot: LiveSnapshot, { listeners, byHost }: PortListeners, { host, path }: Request): string {
  const attachments = snapshot.routes.flatMap(({ route }) => route.attachments);
  const here = attachments.filter(({ listener }) => listeners.some(({ name }) => name === listener));
  const hosts = [...new Set(here.flatMap(({ hostnames }) => hostnames))].toSorted();
  if (hosts.length === 0) return 'No route is attached to this port.';
  const owner = byHost.best(host)?.name;
  if (owner && !here.some(({ listener }) => listener === owner))
    return `Host ${host} belongs to ${owner}, which has no route.`;
  const more = hosts.length > 5 ? ` and ${hosts.length - 5} more` : '';
  return `No rule takes host ${host} with path ${path}. This port has routes for ${hosts.slice(0, 5).join(', ')}${more}.`;
}

function whyClosed({ name, hostname }: Listener): string {
  return `Listener ${name} does not serve; see its status. It keeps ${hostname}, so no other listener gets that traffic.`;
}

function explainRequest(
  context: ExplainContext,
  question: Question,
  port: PortListeners,
  now: number,
): Explanation | Promise<Explanation> {
  const { snapshot } = context;
  const { trustedProxies } = port.trust ?? context;
  const secure = port.protocol === 'TLS';
  const serverName = (secure && question.serverName) || undefined;
  const client = new Client({ address: question.peer, localPort: question.port, secure, serverName }, trustedProxies);
  const byRule = new Map<Matched['rule'], Matched>();
  for (const { head, generated } of samplesOf(context, snapshot, question.head, client)) {
    const request = Request.from(head, client);
    if (!request) return answered(replyOf(REPLIES.badPath));
    const rule = snapshot.match(request);
    if (!byRule.has(rule)) byRule.set(rule, { rule, request, generated, samples: 0 });
    byRule.get(rule)!.samples++;
  }
  const matches = [...byRule.values()].toSorted((a, b) => b.samples - a.samples);
  if (matches.length === 1) return explainMatch(snapshot, port, matches[0]!, now);
  return Promise.all(matches.map(async (matched) => explainMatch(snapshot, port, matched, now))).then((all) =>
    concludeFromSamples(matches, all),
  );
}

/** The likeliest comes first, and gives the details. */
function concludeFromSamples(matches: readonly Matched[], all: readonly Explanation[]): Explanation {
  const outcomes = all.flatMap(({ outcomes: own }, index) =>
    own.map((outcome) => ({ ...outcome, probability: (outcome.probability * matches[index]!.samples) / SAMPLES })),
  );
  const backends = all
    .flatMap((each) => each.backends)
    .filter(({ name }, index, list) => list.findIndex((other) => other.name === name) === index);
  const names = [...matches[0]!.generated.keys()].join(' or ');
  const note =
    `The rule depends on the ${names} that the proxy generates. ` +
    `The odds are estimated from ${SAMPLES} values, and the likeliest rule is shown.`;
  return conclude(merged(outcomes), { ...all[0], backends, notes: [...all[0]!.notes, note] });
}

function explainMatch(
  snapshot: LiveSnapshot,
  port: PortListeners,
  { rule, request, generated }: Matched,
  now: number,
): Explanation | Promise<Explanation> {
  const owner = snapshot.listenerOf(request);
  const listener = owner?.name;
  if (typeof rule === 'string') {
    const unmatched = rule === 'noRoute' ? [hostsServed(snapshot, port, request)] : [];
    const notes = owner?.closed ? [whyClosed(owner)] : unmatched;
    return answered(replyOf(REPLIES[rule]), { listener, notes });
  }
  const details = { listener, ...locate(snapshot, rule.split, request) };
  const finish = (preview: RulePreview): Explanation => explainRule(snapshot, rule, request, preview, details, now);
  return [rule, ...rule.backends].some(({ filters }) => filters)
    ? previewRule(rule, request, generated, listener!).then(finish)
    : finish({ keys: new PreviewedRequest(request, generated), reports: [], reply: undefined, backendReplies: [] });
}

function explainRule(
  snapshot: LiveSnapshot,
  { split, spec }: LiveRule,
  request: Request,
  preview: RulePreview,
  found: Details,
  now: number,
): Explanation {
  const details = { ...found, filters: preview.reports };
  if (preview.reply) return answered(preview.reply, details);
  if (spec.unimplemented) return answered(replyOf(REPLIES.noBackend), details);

  const decision = decideRequest(snapshot, split, request, now, [], undefined, preview.keys);
  const sessionsOf = (service: string): SessionReport[] => {
    const config = snapshot.directory.configOf(service);
    return config ? reportSessions(snapshot, request, config, decision.affinity, now) : [];
  };
  const backends = reportBackends(split, decision.request, sessionsOf, now);
  const answerOf = (index: number): ReplyReport | undefined => preview.backendReplies[index];
  return conclude(resultsOf({ decision, backends, answerOf, canWait: true, now }), { ...details, backends });
}

function explainStream(snapshot: LiveSnapshot, listener: Listener, question: Question, now: number): Explanation {
  const serverName = listener.protocol === 'TLS' ? question.serverName : '';
  const split = snapshot.matchStream(listener, serverName);
  if (!split) return answered({ status: null, cause: REPLIES.noRoute.details }, { listener: listener.name });
  const request = streamKey(question.peer, serverName);
  const backends = reportBackends(split, request, () => [], now);
  const canWait = listener.protocol !== 'UDP';
  const outcomes = resultsOf({ decision: decideStream(split, request), backends, canWait, now }).map((outcome) =>
    outcome.reply ? { ...outcome, reply: { ...outcome.reply, status: null } } : outcome,
  );
  return conclude(outcomes, { listener: listener.name, ...locate(snapshot, split), backends });
}

/** Throws `BadQuestion` if no listener has the URL's port and protocol. It gives a promise only for filters, or for several rules. */
export function explain(context: ExplainContext, question: Question, now: number): Explanation | Promise<Explanation> {
  const port = listenersFor(context.snapshot, question);
  if (port.protocol === 'HTTP') return explainRequest(context, question, port, now);
  const listener = port.protocol === 'TLS' ? port.byHost.best(question.serverName) : port.listeners[0];
  if (!listener) {
    const hosts = port.listeners.map(({ hostname }) => hostname).join(', ');
    const notes = [`The URL's host is the TLS server name. This port has listeners for ${hosts}.`];
    return answered({ status: null, cause: 'no listener has this server name' }, { notes });
  }
  if (listener.closed) {
    const reply = { status: null, cause: 'the listener for this server name is closed' };
    return answered(reply, { listener: listener.name, notes: [whyClosed(listener)] });
  }
  if (listener.protocol === 'HTTPS') return explainRequest(context, question, port, now);
  return explainStream(context.snapshot, listener, question, now);
}
