import type { Endpoints } from '../orders-site.ts';
import type { Manifest } from './objects.ts';

/** One core for the proxy under test, and another for both the load and the backend. */
export const ON_PROXY_CORE = ['taskset', '--cpu-list', '0'];
export const ON_LOAD_CORE = ['taskset', '--cpu-list', '1'];

/** What clients speak. HTTP/2 is over TLS, and HTTP/1.1 to the backend. h2c and gRPC are cleartext on both sides. */
export type Protocol = 'HTTP' | 'HTTPS' | 'HTTP/2' | 'h2c' | 'gRPC' | 'TCP';

export function usesH2c(protocol: Protocol | undefined): boolean {
  return protocol === 'h2c' || protocol === 'gRPC';
}

export function usesTls(protocol: Protocol | undefined): boolean {
  return protocol === 'HTTPS' || protocol === 'HTTP/2';
}

export interface Guard {
  /** A RouteFilter's. */
  readonly spec: object;
  /** What that refers to. */
  readonly objects?: readonly Manifest[];
  readonly envoyFilter: object;
  readonly envoyClusters?: readonly object[];
}

/** How a site differs from the headline's. A scenario lists only proxies that are configured for its options. */
export interface SiteOptions {
  /** Default: HTTP. */
  readonly protocol?: Protocol;
  /** Regular expressions for the whole path, in place of one route for all paths. */
  readonly pathPatterns?: readonly string[];
  readonly maxLoadPercent?: number;
  readonly guard?: Guard;
  /** Replies are server-sent events, which must not wait for a full packet. */
  readonly events?: boolean;
}

export interface Site extends SiteOptions {
  /** An empty folder for configuration. */
  readonly folder: string;
  /** Where to listen, on 127.0.0.1. */
  readonly port: number;
  readonly endpoints: Endpoints;
}

/** A proxy, configured for the work of one scenario. */
export interface Contender {
  readonly name: string;
  /** What `hack/tool` must install for it. */
  readonly tools: readonly string[];
  /** In place of `ON_PROXY_CORE`. */
  readonly pinning?: readonly string[];
  /** Writes its configuration, and returns the command that serves the site in a single process. */
  configure(site: Site): string[];
}
