export interface PolicyIdentity {
  readonly name: string;
  readonly namespace?: string;
  /** RFC 3339. Absent, as in a file that was never applied: the newest. */
  readonly creationTimestamp?: string;
}

/** Sorts as `policyPrecedes` does, also with a space and further text appended. */
export function precedenceKey({ creationTimestamp, name, namespace = '' }: PolicyIdentity): string {
  // A space sorts below every character of a name, and a tilde above every digit.
  return `${new Date(creationTimestamp ?? NaN).toJSON() ?? '~'} ${name} ${namespace}`;
}

/** The older policy wins, then the first by name, then by namespace. */
export function policyPrecedes(a: PolicyIdentity, b: PolicyIdentity): boolean {
  return precedenceKey(a) < precedenceKey(b);
}
