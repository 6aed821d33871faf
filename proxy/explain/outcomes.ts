import type { Endpoint } from '../balancing/endpoint.ts';
import type { KeySource } from '../balancing/selection.ts';
import type { Share, Split } from '../balancing/split.ts';
import { REPLIES, type Reply } from '../pipeline/replies.ts';
import type { Affinity } from '../sessions/affinity.ts';
import type { BackendReport, Outcome, ReplyReport } from './explanation.ts';

export function replyOf({ status, details }: Reply): ReplyReport {
  return { status, cause: details };
}

export interface Situation {
  readonly split: Split;
  readonly request: KeySource;
  readonly affinity: Affinity;
  /** Their breakers are read once, so that the answer and its grounds agree under load. */
  readonly backends: readonly BackendReport[];
  /** What the filters of a backendRef answer in place of its endpoint. */
  readonly answerOf: (backendIndex: number) => ReplyReport | undefined;
  readonly now: number;
}

function arrive(situation: Situation, endpoint: Endpoint, share: Share | undefined, probability: number): Outcome {
  const { name, address, port, cluster } = endpoint;
  const backend = cluster.spec.name;
  const { breaker } = situation.backends.find((report) => report.name === backend)!;
  const reply = breaker.open
    ? replyOf(breaker.limit === 0 ? REPLIES.noShare : REPLIES.breakerOpen)
    : situation.answerOf(situation.split.backendIndex(endpoint, share));
  return reply ? { probability, backend, reply } : { probability, backend, endpoint: { name, address, port } };
}

function within(situation: Situation, share: Share, part: number): Outcome[] {
  const { balancer } = share;
  if (!balancer) return [{ probability: part, reply: replyOf(REPLIES.invalidBackend) }];
  const odds = balancer.odds(situation.request, situation.now);
  if (odds.length > 0) {
    return odds.map(({ endpoint, probability }) => arrive(situation, endpoint, share, part * probability));
  }
  const reply = replyOf(balancer.isEmpty ? REPLIES.noEndpoint : REPLIES.unreachable);
  return [{ probability: part, backend: balancer.clusters[0]!.spec.name, reply }];
}

function merged(outcomes: readonly Outcome[]): Outcome[] {
  const byEnd = new Map<string, Outcome>();
  for (const { probability, ...end } of outcomes) {
    const key = JSON.stringify(end);
    byEnd.set(key, { probability: probability + (byEnd.get(key)?.probability ?? 0), ...end });
  }
  return [...byEnd.values()]
    .map((outcome) => ({ ...outcome, probability: Number(outcome.probability.toPrecision(8)) }))
    .toSorted((a, b) => b.probability - a.probability);
}

/** Every way that a first `Placement.place` can turn out. */
export function outcomesOf(situation: Situation): Outcome[] {
  const { split, affinity } = situation;
  if (affinity.honoured) return [arrive(situation, affinity.honoured.endpoint!, undefined, 1)];
  const shares = affinity.held.length > 0 ? split.servingShares([]) : split.shares;
  if (shares.length === 0) return [{ probability: 1, reply: replyOf(REPLIES.invalidBackend) }];
  const total = shares.reduce((sum, { weight }) => sum + weight, 0);
  return merged(shares.flatMap((share) => within(situation, share, share.weight / total)));
}
