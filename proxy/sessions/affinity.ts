import type { Cluster } from '../balancing/cluster.ts';
import type { Endpoint } from '../balancing/endpoint.ts';
import { HEALTHY, SUSPECT } from '../balancing/ledger.ts';
import type { Request } from '../routing/request.ts';
import type { SessionDirectory } from './directory.ts';
import type { Keyring, OpenedSession } from './keyring.ts';
import type { Terms } from './terms.ts';
import type { Session } from './token.ts';

/** A session this young may have begun on a replica that has a newer snapshot than ours. */
export const YOUNG_SESSION_MS = 10_000;
/** How far another replica may lag behind us, and still begin sessions on an endpoint that we have seen leave. */
const REPLICA_LAG_MS = 3000;

export interface SessionStore {
  readonly keyring: Keyring;
  readonly directory: SessionDirectory;
}

/**
 * - `usable`: its endpoint can take the request.
 * - `lost`: its endpoint is gone or known to be unhealthy, so the client moves.
 * - `doubtful`: its endpoint cannot take this request, but may well take the next.
 * - `unheard`: doubtful, and the next snapshot may settle it.
 */
export type Standing = 'usable' | 'lost' | 'doubtful' | 'unheard';

/** A genuine, unexpired session that a request carries. */
export interface HeldSession {
  readonly terms: Terms;
  readonly tokenName: string;
  readonly session: OpenedSession;
  readonly endpoint: Endpoint | undefined;
  readonly standing: Standing;
}

/** What a request's cookies say about where it goes. */
export interface Affinity {
  /** Oldest first. */
  readonly held: readonly HeldSession[];
  /** The session that decides the endpoint. */
  readonly honoured: HeldSession | undefined;
  /** The oldest session that is not lost names an endpoint that we may be about to hear of. */
  readonly awaitsSnapshot: boolean;
}

export const NO_AFFINITY: Affinity = { held: [], honoured: undefined, awaitsSnapshot: false };

/** The same pod behind another port of the Service. Without a pod name, its identity there includes that port. */
function onOtherPort({ endpointId }: Session, cluster: Cluster): Endpoint | undefined {
  for (const { byId } of cluster.service.clusters) if (byId.has(endpointId)) return byId.get(endpointId);
  return undefined;
}

function endpointOf(session: Session, cluster: Cluster): Endpoint | undefined {
  const endpoint = cluster.byId.get(session.endpointId);
  if (endpoint) return endpoint;
  const address = onOtherPort(session, cluster)?.address;
  return address === undefined ? undefined : [...cluster.byId.values()].find((other) => other.address === address);
}

function standingOn(endpoint: Endpoint, tried: readonly Endpoint[]): Standing {
  const { health } = endpoint;
  if (health & ~SUSPECT) return 'lost';
  return health === HEALTHY && !tried.includes(endpoint) ? 'usable' : 'doubtful';
}

function standingWithout(session: Session, cluster: Cluster, now: number): Standing {
  if (onOtherPort(session, cluster)) return 'doubtful';
  const seenToLeave =
    (cluster.service.departedAt(session.endpointId) ?? -Infinity) > session.createdAt - REPLICA_LAG_MS;
  return !seenToLeave && now - session.createdAt < YOUNG_SESSION_MS ? 'unheard' : 'lost';
}

function olderFirst({ session: a }: HeldSession, { session: b }: HeldSession): number {
  return a.createdAt - b.createdAt || b.freshUntil - a.freshUntil || Number(a.lacksKey) - Number(b.lacksKey);
}

/** Only the cookies of `clusters` are opened, so no cookie can lead outside the matched rule. It changes nothing. */
export function readAffinity(
  { keyring, directory }: SessionStore,
  request: Request,
  clusters: readonly Cluster[],
  tried: readonly Endpoint[],
  now: number,
): Affinity {
  const held: HeldSession[] = [];
  for (const cluster of clusters) {
    const terms = directory.termsOf(cluster.service.name);
    if (!terms) continue;
    for (const tokenName of terms.names) {
      for (const value of terms.carrier.read(request, tokenName)) {
        const session = keyring.open(value, terms.service);
        if (!session || !terms.isLive(session, now)) continue;
        const endpoint = endpointOf(session, cluster);
        const standing = endpoint ? standingOn(endpoint, tried) : standingWithout(session, cluster, now);
        held.push({ terms, tokenName, session, endpoint, standing });
      }
    }
  }
  if (held.length === 0) return NO_AFFINITY;
  if (held.length > 1) held.sort(olderFirst);
  return {
    held,
    honoured: held.find(({ standing }) => standing === 'usable'),
    awaitsSnapshot: held.find(({ standing }) => standing !== 'lost')?.standing === 'unheard',
  };
}
