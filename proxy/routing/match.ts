import type { Match, Route, ValueMatch } from '../../snapshot/types.ts';
import type { Clause } from './literals.ts';
import { compilePattern } from './pattern.ts';
import type { Request } from './request.ts';

export type Predicate = (request: Request) => boolean;

/** One match of one rule, competing for requests with the others at its path. */
export interface Candidate<R> {
  readonly route: Route;
  readonly match: Match;
  /** Its place among the route's matches, rule by rule. */
  readonly position: number;
  /** The conditions that the path index has not already checked. */
  readonly predicates: readonly Predicate[];
  /** The literals that its regular expression requires of the path. */
  readonly clauses: readonly Clause[];
  readonly rule: R;
}

const NO_CLAUSES: readonly Clause[] = [];

function valueTest({ type, value }: Pick<ValueMatch, 'type' | 'value'>): (actual: string | undefined) => boolean {
  if (type === 'Exact') return (actual) => actual === value;
  const pattern = compilePattern(value);
  return (actual) => actual !== undefined && pattern.matches(actual);
}

function asText(bytes: string | undefined): string | undefined {
  return bytes && Buffer.from(bytes, 'latin1').toString();
}

/** gRPC-Web counts too, since it names methods in the same way. */
function callsGrpc(request: Request): boolean {
  // A media type ignores letter case (RFC 9110, 8.3.1), so another spelling must not miss a GRPCRoute's guards.
  return /^application\/grpc/i.test(request.header('content-type') ?? '');
}

export function conditionsOf(match: Match): Pick<Candidate<never>, 'predicates' | 'clauses'> {
  const { path, pathPattern, grpc, method, headers = [], queryParams = [] } = match;
  const predicates: Predicate[] = grpc ? [callsGrpc] : [];
  if (method !== undefined) predicates.push((request) => request.head.method === method);
  for (const { name, type, value } of headers) {
    // Header values are bytes, and manifests are UTF-8.
    if (type === 'Exact') {
      const bytes = Buffer.from(value).toString('latin1');
      predicates.push((request) => request.header(name) === bytes);
    } else {
      const test = valueTest({ type, value });
      predicates.push((request) => test(asText(request.header(name))));
    }
  }
  for (const parameter of queryParams) {
    const test = valueTest(parameter);
    predicates.push((request) => test(request.queryParameter(parameter.name)));
  }
  let clauses = NO_CLAUSES;
  for (const value of [path.type === 'RegularExpression' ? path.value : undefined, pathPattern]) {
    if (value === undefined) continue;
    const pattern = compilePattern(value);
    predicates.push((request) => pattern.matches(request.matchPath));
    clauses = [...clauses, ...pattern.clauses];
  }
  return { predicates, clauses };
}

export function holds<R>({ predicates }: Candidate<R>, request: Request): boolean {
  for (const predicate of predicates) if (!predicate(request)) return false;
  return true;
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** The oldest is first, then the first by name. */
export function compareAge(a: Route, b: Route): number {
  return compareText(a.createdAt ?? '~', b.createdAt ?? '~') || compareText(a.name, b.name);
}

function patternLength({ path, pathPattern = '' }: Match): number {
  return path.type === 'RegularExpression' ? path.value.length : pathPattern.length;
}

/** Gateway API's precedence among matches of one hostname and path. Of two regular expressions, the longer is first. */
export function comparePrecedence<R>(a: Candidate<R>, b: Candidate<R>): number {
  return (
    Number(b.match.grpc ?? false) - Number(a.match.grpc ?? false) ||
    patternLength(b.match) - patternLength(a.match) ||
    Number(b.match.method !== undefined) - Number(a.match.method !== undefined) ||
    (b.match.headers?.length ?? 0) - (a.match.headers?.length ?? 0) ||
    (b.match.queryParams?.length ?? 0) - (a.match.queryParams?.length ?? 0) ||
    compareAge(a.route, b.route) ||
    a.position - b.position
  );
}

export function insertByPrecedence<R, C extends Candidate<R>>(sorted: C[], candidate: C): void {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (comparePrecedence(sorted[middle]!, candidate) <= 0) low = middle + 1;
    else high = middle;
  }
  sorted.splice(low, 0, candidate);
}
