// Every way that the dispatcher could act on a decision, with the odds of each.
import type { Endpoint } from '../balancing/cluster.ts';
import type { BackendGroup } from '../balancing/split.ts';
import {
  candidateGroups,
  ownEndpointInsteadOf,
  replyWithoutEndpoint,
  replyWithoutPermit,
  type Decision,
} from '../requests/decision.ts';
import type { LocalReply } from '../requests/local-replies.ts';
import type { BackendReport, PossibleResult, ReplyReport } from './explanation.ts';

export function replyOf({ status, details }: LocalReply): ReplyReport {
  return { status, cause: details };
}

export interface Situation {
  readonly decision: Decision;
  /** Their breakers are read once, so that the result and its details agree under load. */
  readonly backends: readonly BackendReport[];
  /** What the filters of a backendRef answer in place of its endpoint. */
  readonly answerOf?: (backendIndex: number) => ReplyReport | undefined;
  /** A UDP flow is refused where others would queue. */
  readonly canWait: boolean;
  readonly now: number;
}

function resultAt(
  situation: Situation,
  picked: Endpoint,
  group: BackendGroup | undefined,
  probability: number,
): PossibleResult {
  const { decision } = situation;
  const endpoint = decision.pinned ?? ownEndpointInsteadOf(picked, decision, []) ?? picked;
  const { name, address, port, zone, cluster } = endpoint;
  const backend = cluster.spec.name;
  const { breaker } = situation.backends.find((report) => report.name === backend)!;
  if (breaker.open && breaker.queue && situation.canWait) return { probability, backend, queued: true };
  const reply = breaker.open
    ? replyOf(replyWithoutPermit(cluster.service))
    : situation.answerOf?.(decision.split.backendIndex(endpoint, group));
  if (reply) return { probability, backend, reply };
  return { probability, backend, endpoint: { name, address, port, ...(cluster.spec.prefersSameZone && { zone }) } };
}

function resultsIn(situation: Situation, group: BackendGroup | undefined, part: number): PossibleResult[] {
  const odds = group?.balancer?.odds(situation.decision.request, situation.now) ?? [];
  const backend = group?.balancer?.clusters[0]!.spec.name;
  if (odds.length > 0 && situation.backends.find(({ name }) => name === backend)?.hashKey?.unknown) {
    const likely = resultAt(situation, odds[0]!.endpoint, group, part);
    return [likely.endpoint ? { probability: part, backend, undecided: true } : likely];
  }
  if (odds.length > 0)
    return odds.map(({ endpoint, probability }) => resultAt(situation, endpoint, group, part * probability));
  return [{ probability: part, ...(backend && { backend }), reply: replyOf(replyWithoutEndpoint(group)) }];
}

export function merged(results: readonly PossibleResult[]): PossibleResult[] {
  const byEnd = new Map<string, PossibleResult>();
  for (const { probability, ...end } of results) {
    const key = JSON.stringify(end);
    byEnd.set(key, { probability: probability + (byEnd.get(key)?.probability ?? 0), ...end });
  }
  return [...byEnd.values()]
    .map((result) => ({ ...result, probability: Number(result.probability.toPrecision(8)) }))
    .toSorted((a, b) => b.probability - a.probability);
}

export function resultsOf(situation: Situation): PossibleResult[] {
  const { decision } = situation;
  if (decision.pinned) return [resultAt(situation, decision.pinned, undefined, 1)];
  const groups = candidateGroups(decision, []);
  if (groups.length === 0) return resultsIn(situation, undefined, 1);
  const total = groups.reduce((sum, { weight }) => sum + weight, 0);
  return merged(groups.flatMap((group) => resultsIn(situation, group, group.weight / total)));
}
