import type { Route } from '../../snapshot/types.ts';
import { HostMap } from './hostnames.ts';
import { conditionsOf, type Candidate } from './match.ts';
import { PathIndex } from './path-index.ts';
import type { Request } from './request.ts';

export interface TabledRoute<R> {
  readonly route: Route;
  /** One for each of the route's rules. */
  readonly rules: readonly R[];
  readonly candidates: readonly Candidate<R>[];
}

function findByPath<R>(paths: PathIndex<R>, request: Request): R | undefined {
  return paths.find(request);
}

/** Finds the rule for a listener and a request. A change takes time only for the route that changed. */
export class RouteTable<R> {
  readonly #routes = new Map<string, TabledRoute<R>>();
  readonly #byListener = new Map<string, HostMap<PathIndex<R>>>();

  get(name: string): TabledRoute<R> | undefined {
    return this.#routes.get(name);
  }

  all(): TabledRoute<R>[] {
    return [...this.#routes.values()];
  }

  /**
   * A more specific hostname comes first, but a request that matches none of its rules goes on to the next. The caller
   * has matched the host to the listener, whose hostname may be narrower than a route's.
   */
  find(listener: string, request: Request): R | undefined {
    return this.#byListener.get(listener)?.search(request.host, findByPath, request);
  }

  /** If a match does not compile, it throws and changes nothing. */
  set(route: Route, rules: readonly R[]): void {
    const candidates = route.rules
      .flatMap(({ matches }, index) => matches.map((match) => ({ match, rule: rules[index]! })))
      .map(({ match, rule }, position) => ({ route, match, position, rule, ...conditionsOf(match) }));
    this.delete(route.name);
    this.#routes.set(route.name, { route, rules, candidates });
    this.#editPaths(route, (paths) => candidates.forEach((candidate) => paths.add(candidate)));
  }

  delete(name: string): void {
    const tabled = this.#routes.get(name);
    if (!tabled) return;
    this.#routes.delete(name);
    this.#editPaths(tabled.route, (paths) => tabled.candidates.forEach((candidate) => paths.remove(candidate)));
  }

  #editPaths({ attachments }: Route, edit: (paths: PathIndex<R>) => void): void {
    for (const { listener, hostnames, routeHostnames = hostnames } of attachments) {
      const hosts = this.#byListener.get(listener) ?? new HostMap();
      for (const hostname of routeHostnames) {
        const paths = hosts.get(hostname) ?? new PathIndex();
        edit(paths);
        hosts.set(hostname, paths.isEmpty ? undefined : paths);
      }
      if (hosts.isEmpty) this.#byListener.delete(listener);
      else this.#byListener.set(listener, hosts);
    }
  }
}
