import { FILTER } from './filters.ts';
import { droppable, Fallback, flag, informational, number, oneOf, optional, text, type Infer } from './shape.ts';

const VALUE_MATCH = { type: oneOf('Exact', 'RegularExpression'), name: text, value: text };

const MATCH = {
  path: { type: oneOf('Exact', 'PathPrefix', 'RegularExpression'), value: text },
  /** RE2 that the whole path must also match. For a gRPC method without a service, which ranks below any service. */
  pathPattern: optional(text),
  /** Matches only gRPC calls, and is tried before any other match of the same path. */
  grpc: optional(flag),
  method: optional(text),
  /** Names are in lower case and appear once. */
  headers: optional([VALUE_MATCH]),
  /** Names appear once. */
  queryParams: optional([VALUE_MATCH]),
};

const BACKEND = {
  /** The name of a `BackendCluster`. Absent: the reference is invalid, and its requests get 500. */
  cluster: optional(text),
  /** Why the reference is invalid, for the live page. */
  problem: informational(text),
  weight: number,
  /** Use HTTP/2: set for a GRPCRoute, or by the port's `appProtocol`. */
  http2: optional(flag),
  filters: optional([FILTER]),
};

const RULE = {
  name: optional(text),
  /** Its index in the route's `spec.rules`. Set only if a dropped rule makes that differ from its index here. */
  index: optional(number),
  /** Any one is enough. Empty only for a TCP, TLS or UDP route, which has one rule. */
  matches: [MATCH],
  /** If none has a weight, the rule answers 500, unless a filter answers first. */
  backends: [BACKEND],
  filters: optional([FILTER]),
  /** A GRPCRoute's rule that names no backend. Its calls get `UNIMPLEMENTED`, not `UNAVAILABLE`. */
  unimplemented: informational(flag),
  /** `attempts` does not count the first attempt. */
  retry: droppable({ attempts: number, codes: [number], backoffMs: number }),
  timeouts: optional({ requestMs: optional(number), backendRequestMs: optional(number) }),
};

const ATTACHMENT = {
  listener: text,
  /** The route's, narrowed to the listener's. Never empty: `*` is every host. */
  hostnames: [text],
  /** The same before narrowing, if that changed them. They rank the route among the listener's others. */
  routeHostnames: informational([text]),
};

export const ROUTE = {
  /** `Kind/namespace/name` */
  name: text,
  /** Breaks ties between equal matches, before the name does. Absent: the newest. */
  createdAt: optional(text),
  attachments: [ATTACHMENT],
  rules: [new Fallback(RULE, 'its rule is closed', closeRule)],
};

export type Route = Infer<typeof ROUTE>;
export type Rule = Infer<typeof RULE>;
export type Retry = NonNullable<Rule['retry']>;
export type Match = Infer<typeof MATCH>;
export type ValueMatch = Infer<typeof VALUE_MATCH>;
export type Backend = Infer<typeof BACKEND>;

/** The whole segments of plain text that a path pattern starts with. */
const PLAIN_PREFIX = /^\^?((?:\/[\w-]+)+)(?=\/|$)/;

/** Keeps the conditions of the `kept` types, and widens the others. Empty if that would match the whole host. */
function widenMatch({ path, pathPattern, grpc, method, headers, queryParams }: Match, kept: string[]): Match[] {
  const widen = ({ type, name, value }: ValueMatch): ValueMatch =>
    kept.includes(type) ? { type, name, value } : { type: 'RegularExpression', name, value: '.*' };
  const value = kept.includes(path.type) ? path.value : PLAIN_PREFIX.exec(path.value)?.[1];
  if (value === undefined) return [];
  return [
    {
      path: { type: kept.includes(path.type) ? path.type : 'PathPrefix', value },
      ...(pathPattern !== undefined && kept.includes('RegularExpression') && { pathPattern }),
      ...(grpc && { grpc }),
      ...(method !== undefined && { method }),
      ...(headers && { headers: headers.map(widen) }),
      ...(queryParams && { queryParams: queryParams.map(widen) }),
    },
  ];
}

/** A rule that answers 500, or closes its connections. `undefined`: nothing of it can be matched. */
export function closeRule({ name, index, matches }: Rule, { keepPatterns = true } = {}): Rule | undefined {
  const kept = ['Exact', 'PathPrefix', ...(keepPatterns ? ['RegularExpression'] : [])];
  const widened = matches.flatMap((match) => widenMatch(match, kept));
  if (widened.length === 0 && matches.length > 0) return undefined;
  return { ...(name !== undefined && { name }), ...(index !== undefined && { index }), matches: widened, backends: [] };
}

export function closeRoute({ name, createdAt, attachments, rules }: Route): Route {
  return {
    name,
    ...(createdAt !== undefined && { createdAt }),
    attachments: attachments.map(({ listener, hostnames }) => ({ listener, hostnames })),
    rules: rules.flatMap((rule) => closeRule(rule) ?? []),
  };
}
