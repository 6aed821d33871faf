const EVERY_HOST = '*';

/** A wildcard covers one or more labels, so `*.example.com` covers `*.eu.example.com` but not `example.com`. */
export function covers(pattern: string, hostname: string): boolean {
  return pattern === hostname || (pattern.startsWith('*') && hostname.endsWith(pattern.slice(1)));
}

/** No hostname means all. */
export function hostnamesOverlap(a = EVERY_HOST, b = EVERY_HOST): boolean {
  return covers(a, b) || covers(b, a);
}

/** The route's own hostnames, sorted, that share some host with the listener's. */
export function overlappingHostnames(listener: string | undefined, route: readonly string[] | undefined): string[] {
  const all = new Set(route?.length ? route : [EVERY_HOST]);
  return [...all].filter((hostname) => hostnamesOverlap(listener, hostname)).toSorted();
}

/** Narrows the result of `overlappingHostnames` to what the listener matches too. */
export function narrowHostnames(overlapping: readonly string[], listener = EVERY_HOST): string[] {
  return [...new Set(overlapping.map((hostname) => (covers(listener, hostname) ? hostname : listener)))].toSorted();
}
