// The Decision contract: where a request goes, and why. Serving acts on these values and `explain` prints them, so the two
// cannot disagree. Nothing here changes any state.
import type { Endpoint } from '../balancing/cluster.ts';
import type { Service } from '../balancing/service.ts';
import { HEALTHY } from '../balancing/shared-counters.ts';
import type { BackendGroup, Split } from '../balancing/split.ts';
import type { KeySource } from '../balancing/strategy.ts';
import type { Request } from '../routing/request.ts';
import { NO_AFFINITY, readAffinity, type Affinity, type SessionStore } from '../sessions/affinity.ts';
import { authenticatesConnection } from '../upstream/private-pools.ts';
import { REPLIES, type LocalReply } from './local-replies.ts';

export interface Decision {
  /** The matched rule's backendRefs. */
  readonly split: Split;
  readonly request: KeySource;
  /** The request's sessions, each with its state. */
  readonly affinity: Affinity;
  /** The endpoint that it must go to, whatever the weights and the strategy say. */
  readonly pinned: Endpoint | undefined;
  readonly pinnedBy: 'Session' | 'Connection' | undefined;
}

/** A TCP, TLS or UDP stream has no session. */
export function decideStream(split: Split, request: KeySource): Decision {
  return { split, request, affinity: NO_AFFINITY, pinned: undefined, pinnedBy: undefined };
}

/**
 * `excluded` are the endpoints that the request has given up. `authenticated` is the one that its client's connection
 * has logged in to: a handshake must end there, but otherwise a session outranks it. `keys` has the headers that filters set.
 */
export function decideRequest(
  sessions: SessionStore,
  split: Split,
  request: Request,
  now: number,
  excluded: readonly Endpoint[] = [],
  authenticated?: Endpoint,
  keys: KeySource = request,
): Decision {
  const affinity = readAffinity(sessions, request, split.clusters, excluded, now);
  const own = affinity.honoured?.endpoint;
  if (authenticated && authenticated !== own && (!own || authenticatesConnection(request.headers))) {
    return { split, request: keys, affinity, pinned: authenticated, pinnedBy: 'Connection' };
  }
  return { split, request: keys, affinity, pinned: own, pinnedBy: own && 'Session' };
}

/**
 * The groups that an unpinned request is split between, by weight. A client whose session has lost its pod does not go
 * to a group that can only fail it, while another could serve it.
 */
export function candidateGroups({ split, affinity }: Decision, excluded: readonly Endpoint[]): readonly BackendGroup[] {
  const { groups } = split;
  if (affinity.held.length === 0) return groups;
  const serving = groups.filter(({ balancer }) => balancer?.hasHealthyEndpoint(excluded));
  return serving.length > 0 ? serving : groups;
}

/** If the strategy can only pick an unhealthy endpoint, a request with a session goes to its own instead. */
export function ownEndpointInsteadOf(
  picked: Endpoint,
  { affinity }: Decision,
  excluded: readonly Endpoint[],
): Endpoint | undefined {
  if (picked.health === HEALTHY) return undefined;
  return affinity.held.find(({ endpoint }) => endpoint && !excluded.includes(endpoint))?.endpoint;
}

/** The answer when no group was chosen, or its strategy picked nothing. */
export function replyWithoutEndpoint(group: BackendGroup | undefined): LocalReply {
  if (!group?.balancer) return REPLIES.invalidBackend;
  return group.balancer.isEmpty ? REPLIES.noEndpoint : REPLIES.unreachable;
}

/** The answer if the Service has no permit left. */
export function replyWithoutPermit({ lacksShare }: Service): LocalReply {
  return lacksShare ? REPLIES.noShare : REPLIES.breakerOpen;
}
