import type { Explanation } from './explanation.ts';

/** The JSON has the rest. */
const MAX_DISAGREEMENTS = 10;
const MAX_NAMES = 3;

function listed(names: readonly string[]): string {
  const rest = names.length - MAX_NAMES;
  return rest > 1 ? `${names.slice(0, MAX_NAMES).join(', ')} and ${rest} more` : names.join(', ');
}

/** Where a Gateway's replicas disagree, and which of them gave no answer. */
export function describeReplicas({ replicas = [], disagreements = [] }: Explanation): string[] {
  if (replicas.length < 2) return [];
  const disagreeing = new Set(disagreements.flatMap(({ answers }) => answers.flatMap((each) => each.replicas)));
  const silent = replicas.filter(({ name, error }) => error !== undefined && !disagreeing.has(name));
  const answered = replicas.length - silent.length;
  const verdict = disagreements.length > 0 ? ', and they disagree' : answered > 1 ? ', and they agree' : '';
  const unlisted = disagreements.length - MAX_DISAGREEMENTS;
  return [
    `${answered} of ${replicas.length} answered${verdict}`,
    ...disagreements
      .slice(0, MAX_DISAGREEMENTS)
      .flatMap(({ subject, answers }) => [
        subject,
        ...answers.map(({ answer, replicas }) => `  ${listed(replicas)}: ${answer}`),
      ]),
    ...(unlisted > 0 ? [`and ${unlisted} more; -o json has all`] : []),
    ...silent.map(({ name, error }) => `${name} did not: ${error}`),
  ];
}
