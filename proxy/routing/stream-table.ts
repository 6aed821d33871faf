import type { Route } from '../../snapshot/types.ts';
import { HostMap } from './hostnames.ts';
import { compareAge } from './match.ts';

interface Claim<R> {
  readonly route: Route;
  readonly rule: R;
}

/** Whether it is a TCP, TLS or UDP route. */
export function isStreamRoute({ rules }: Route): boolean {
  return rules[0]?.matches.length === 0;
}

/** Finds the rule for a listener and a server name: by the most specific hostname, then the oldest route. */
export class StreamTable<R> {
  readonly #byListener = new Map<string, HostMap<readonly Claim<R>[]>>();

  /** The caller has matched the name to the listener, whose hostname may be narrower than a route's. */
  find(listener: string, serverName: string): R | undefined {
    return this.#byListener.get(listener)?.best(serverName)?.[0]!.rule;
  }

  add(route: Route, rule: R): void {
    this.#editClaims(route, (claims) => [...claims, { route, rule }].toSorted((a, b) => compareAge(a.route, b.route)));
  }

  delete(route: Route): void {
    this.#editClaims(route, (claims) => claims.filter((claim) => claim.route !== route));
  }

  #editClaims({ attachments }: Route, edit: (claims: readonly Claim<R>[]) => readonly Claim<R>[]): void {
    for (const { listener, hostnames, routeHostnames = hostnames } of attachments) {
      const hosts = this.#byListener.get(listener) ?? new HostMap();
      for (const hostname of routeHostnames) {
        const claims = edit(hosts.get(hostname) ?? []);
        hosts.set(hostname, claims.length > 0 ? claims : undefined);
      }
      if (hosts.isEmpty) this.#byListener.delete(listener);
      else this.#byListener.set(listener, hosts);
    }
  }
}
