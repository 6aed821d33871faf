import { isDeepStrictEqual } from 'node:util';
import type { Disagreement, Explanation, PossibleResult } from '../../proxy/explain/explanation.ts';
import { BadQuestion } from '../../proxy/explain/question.ts';
import { groupNames } from '../replicas/groups.ts';
import { factsOf, type Facts } from './facts.ts';

function disagreementsOf(replicas: ReadonlyMap<string, Facts>): Disagreement[] {
  const subjects = new Set([...replicas.values()].flatMap((facts) => [...facts.keys()]));
  return [...subjects].flatMap((subject) => {
    const groups = groupNames([...replicas].map(([name, facts]) => [name, facts.get(subject)]));
    return groups.length > 1 ? { subject, answers: groups.map(([answer, replicas]) => ({ answer, replicas })) } : [];
  });
}

/** As if the request were equally likely to reach each replica. */
function meanOutcomes(all: readonly Explanation[]): PossibleResult[] {
  const sums = new Map<string, PossibleResult>();
  for (const outcome of all.flatMap(({ outcomes }) => outcomes)) {
    const { backend, endpoint, reply, queued, undecided, probability } = outcome;
    const key = JSON.stringify([backend, endpoint?.name, endpoint?.address, endpoint?.port, reply, queued, undecided]);
    sums.set(key, { ...outcome, probability: probability + (sums.get(key)?.probability ?? 0) });
  }
  return [...sums.values()]
    .map((outcome) => ({ ...outcome, probability: outcome.probability / all.length }))
    .toSorted((a, b) => b.probability - a.probability);
}

/** One explanation for the Gateway. At least one of the answers must be an explanation. */
export function combine(answers: ReadonlyMap<string, Explanation | Error>): Explanation {
  const explained = new Map(
    [...answers].filter((entry): entry is [string, Explanation] => !(entry[1] instanceof Error)),
  );
  const all = [...explained.values()];
  const facts = new Map<string, Facts>();
  for (const [name, answer] of answers) {
    // Such as a replica that lacks the listener.
    if (answer instanceof BadQuestion) facts.set(name, new Map([['Outcome', answer.message]]));
    else if (!(answer instanceof Error)) facts.set(name, factsOf(answer, all));
  }
  const disagreements = disagreementsOf(facts);
  const dissent = (name: string): number =>
    disagreements.filter(({ answers }) => answers.slice(1).some(({ replicas }) => replicas.includes(name))).length;
  const [source, typical] = [...explained].toSorted(
    ([a, first], [b, second]) => dissent(a) - dissent(b) || second.filters.length - first.filters.length,
  )[0]!;
  const unanimous = <K extends 'endpoint' | 'reply' | 'policy'>(field: K): Explanation[K] | null =>
    facts.size === all.length && all.every((each) => isDeepStrictEqual(each[field], typical[field]))
      ? typical[field]
      : null;
  const isSame = all.every(({ outcomes }) => isDeepStrictEqual(outcomes, typical.outcomes));
  const note = answers.size === 1 ? `From pod ${source}.` : `The details and counts are those of pod ${source}.`;
  return {
    ...typical,
    endpoint: unanimous('endpoint'),
    reply: unanimous('reply'),
    policy: unanimous('policy'),
    outcomes: isSame ? typical.outcomes : meanOutcomes(all),
    notes: [...typical.notes, note],
    disagreements,
    replicas: [...answers].map(([name, answer]) =>
      answer instanceof Error ? { name, error: answer.message } : { name, explanation: answer },
    ),
  };
}
