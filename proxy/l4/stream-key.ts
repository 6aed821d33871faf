import type { KeySource } from '../balancing/strategies.ts';

/** What a connection or flow is hashed by. Its source address stands in for any key that it cannot have. */
export function streamKey(sourceAddress: string, serverName = ''): KeySource {
  return { sourceAddress, host: serverName || sourceAddress, header: () => sourceAddress };
}
