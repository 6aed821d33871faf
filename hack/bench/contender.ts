import type { Endpoints } from '../orders-site.ts';

/** One core for the proxy under test, and another for both the load and the backend. */
export const ON_PROXY_CORE = ['taskset', '--cpu-list', '0'];
export const ON_LOAD_CORE = ['taskset', '--cpu-list', '1'];

/** What clients speak. HTTP/2 is over TLS and HTTP/1.1 to the backend; gRPC is cleartext on both sides. */
export type Protocol = 'HTTP' | 'HTTPS' | 'HTTP/2' | 'gRPC' | 'TCP';

export function usesTls(protocol: Protocol | undefined): boolean {
  return protocol === 'HTTPS' || protocol === 'HTTP/2';
}

export interface Site {
  /** An empty folder for configuration. */
  readonly folder: string;
  /** Where to listen, on 127.0.0.1. */
  readonly port: number;
  readonly endpoints: Endpoints;
  /** Default: HTTP. Only Plimsoll and Traefik are configured for the others. */
  readonly protocol?: Protocol;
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
