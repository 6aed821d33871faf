import type { Path } from '../../crds/validate.ts';
import type { Metadata } from './resources.ts';
import type { Condition } from './translation.ts';

/** A failure as a value: its condition's reason, and a message that says what is wrong and the fix. */
export class Refusal {
  readonly reason: string;
  readonly message: string;
  /** The field to blame. Each caller that knows more of the way to it adds that with `at`. */
  readonly path: Path;

  constructor(reason: string, message: string, path: Path = []) {
    this.reason = reason;
    this.message = message;
    this.path = path;
  }

  at(...outer: Path): Refusal {
    return new Refusal(this.reason, this.message, [...outer, ...this.path]);
  }
}

type Explanation = Pick<Condition, 'reason' | 'message'>;

/** The API server refuses a whole status whose message is longer. */
const MAX_MESSAGE_LENGTH = 32_768;

export function condition(of: Metadata, type: string, holds: boolean, { reason, message }: Explanation): Condition {
  return {
    type,
    status: holds ? 'True' : 'False',
    reason,
    message: message.length > MAX_MESSAGE_LENGTH ? `${message.slice(0, MAX_MESSAGE_LENGTH - 3)}...` : message,
    ...(of.generation !== undefined && { observedGeneration: of.generation }),
  };
}

/** A condition that holds, with its type as its reason, unless it is refused. */
export function verdict(of: Metadata, type: string, refusal: Explanation | undefined, message: string): Condition {
  return condition(of, type, !refusal, refusal ?? { reason: type, message });
}

/** The first reason, with every message. */
export function combine(refusals: readonly Refusal[]): Refusal | undefined {
  const [first] = refusals;
  return first && new Refusal(first.reason, [...new Set(refusals.map(({ message }) => message))].join(' '));
}

/** The refusals among the outcomes for a list's items, each at its item. */
export function refusalsAt(list: Path, outcomes: readonly unknown[]): Refusal[] {
  return outcomes.flatMap((outcome, index) => (outcome instanceof Refusal ? [outcome.at(...list, index)] : []));
}

export function qualifiedKind(group: string, kind: string): string {
  return group ? `${kind}.${group}` : kind;
}
