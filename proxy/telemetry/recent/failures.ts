import { MAX_FAILURES, MAX_FAILURES_OF_A_CAUSE, MAX_FAILURES_OF_A_KIND } from './limits.ts';
import type { Failure } from './types.ts';

/** The newest first, but only a few that are alike, so that a flood of one failure leaves room for the others. */
export function latestFailures(failures: readonly Failure[]): Failure[] {
  const kept: Failure[] = [];
  const counts = new Map<string, number>();
  for (const failure of failures.toSorted((a, b) => b.at - a.at)) {
    const cause = `${failure.status} ${failure.cause}`;
    const kind = `${cause} ${failure.service ?? failure.route ?? JSON.stringify(failure.listener)}`;
    const [ofCause = 0, ofKind = 0] = [counts.get(cause), counts.get(kind)];
    if (ofCause === MAX_FAILURES_OF_A_CAUSE || ofKind === MAX_FAILURES_OF_A_KIND) continue;
    counts.set(cause, ofCause + 1).set(kind, ofKind + 1);
    if (kept.push(failure) === MAX_FAILURES) break;
  }
  return kept;
}
