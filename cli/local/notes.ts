// The notes of `plimsoll check`: settings that are valid, but may not do what their author expects.
// They are worked out from the same tables that the proxy uses for requests.
import { hasFeature, isServiceRef, normalisePolicy } from '../../crds/policy.ts';
import type { Path } from '../../crds/validate.ts';
import type { Cluster } from '../../proxy/balancing/cluster.ts';
import type { Split } from '../../proxy/balancing/split.ts';
import { hashingOf } from '../../proxy/balancing/strategies/consistent-hash.ts';
import type { LiveSnapshot } from '../../proxy/requests/live-snapshot.ts';
import { isStreamRoute } from '../../proxy/routing/stream-table.ts';
import { serviceOf } from '../../snapshot/shares.ts';
import type { Rule } from '../../snapshot/types.ts';
import { describeFinding, type Finding } from '../finding.ts';
import { findingAt, isRoute, titleOf, type Manifest } from '../manifests/manifest.ts';
import { idleSnapshot } from './idle-snapshot.ts';
import type { OfflineCluster } from './offline-cluster.ts';

/** One rule, as one Gateway serves it. */
interface ServedRule {
  readonly snapshot: LiveSnapshot;
  readonly route: Manifest;
  readonly index: number;
  readonly spec: Rule;
  readonly split: Split;
  readonly hostnames: readonly string[];
  readonly isStream: boolean;
  readonly hasHttps: boolean;
}

/** A Service with the policy that applies to it, and the rules that lead to it. */
interface Target {
  readonly policy: Manifest<'BackendLBPolicy'>;
  readonly cluster: Cluster;
  readonly rules: ServedRule[];
}

function note(manifest: Manifest, path: Path, message: string): Finding {
  return findingAt(manifest, 'note', { path: ['spec', ...path], message });
}

function namesOf(clusters: readonly Cluster[]): string {
  return [...new Set(clusters.map(({ service }) => service.name))].join(', ');
}

function servedRules({ gateways, manifests }: OfflineCluster): ServedRule[] {
  return [...gateways.values()].flatMap((state) => {
    const snapshot = idleSnapshot(state.toFullUpdate().delta, 0);
    return snapshot.routes.flatMap(({ route, rules }) =>
      rules.map(({ spec, split }, place) => ({
        snapshot,
        route: manifests.get(route.name.replace('/', ' '))!,
        index: spec.index ?? place,
        spec,
        split,
        hostnames: route.attachments.flatMap(({ hostnames }) => hostnames),
        isStream: isStreamRoute(route),
        hasHttps: route.attachments.some(({ listener }) => state.listeners.get(listener)?.protocol === 'HTTPS'),
      })),
    );
  });
}

function targetsOf({ manifests }: OfflineCluster, rules: readonly ServedRule[]): Target[] {
  const targets = new Map<string, Target>();
  for (const rule of rules) {
    for (const cluster of rule.split.clusters) {
      const policy = manifests.get(titleOf({ kind: 'BackendLBPolicy', key: cluster.spec.policy ?? '' }));
      if (policy?.kind !== 'BackendLBPolicy') continue;
      const target = targets.get(cluster.service.name) ?? { policy, cluster, rules: [] };
      targets.set(cluster.service.name, target);
      target.rules.push(rule);
    }
  }
  return [...targets.values()];
}

function* weightNotes({ route, index, split, isStream }: ServedRule): Generator<Finding> {
  const at = (message: string): Finding => note(route, ['rules', index, 'backendRefs'], message);
  if (split.backends.length > 0 && split.groups.length === 0) {
    yield at('every weight is 0, so all traffic without a session is refused; give a backend a weight');
  }
  const balancers = split.groups.flatMap(({ balancer }) => balancer ?? []);
  for (const { group, clusters } of balancers) {
    if (group.every(({ weight }) => weight === group[0]!.weight) || hashingOf(group).weighted) continue;
    yield at(
      `the weights are ignored, since ${namesOf(clusters)} hash the same key and traffic is split by pod count; ` +
        'set consistentHash.weighted: true in their policy',
    );
  }
  const weighted = balancers.flatMap(({ clusters }) => clusters);
  const sticky = weighted.filter(({ spec }) => spec.session_persistence);
  const stateless = weighted.filter(({ spec }) => !spec.session_persistence);
  // Within one backend group, the hash keeps a client on its Service even without a session.
  const isOneGroup = split.groups.length === 1;
  if (isStream || isOneGroup || sticky.length === 0 || stateless.length === 0) return;
  yield at(
    `clients will move to ${namesOf(sticky)} over time, whatever the weights, ` +
      `since there are no sessions on ${namesOf(stateless)}; give all of them sessions`,
  );
}

/** Whether a browser sends a cookie with this path on every request that the match accepts (RFC 6265, 5.1.4). */
function isUnderPath(matched: string, cookiePath: string): boolean {
  return matched === cookiePath || matched.startsWith(cookiePath.endsWith('/') ? cookiePath : `${cookiePath}/`);
}

function isUnderDomain(hostname: string, domain: string): boolean {
  const mayCover = hostname.startsWith('*') && `.${domain}`.endsWith(hostname.slice(1));
  return mayCover || `.${hostname}`.endsWith(`.${domain}`);
}

function* sessionNotes({ policy, cluster, rules }: Target): Generator<Finding> {
  const session = cluster.spec.session_persistence;
  if (!session) return;
  const spelling = policy.object.spec.session_persistence ? 'session_persistence' : 'sessionPersistence';
  const cookieSpelling = policy.object.spec[spelling]!.cookieConfig ? 'cookieConfig' : 'cookie';
  const cookieNote = (field: string, message: string): Finding =>
    note(policy, [spelling, cookieSpelling, field], message);
  const service = cluster.service.name;
  const requests = rules.filter(({ isStream }) => !isStream);
  if (requests.length === 0) {
    const message = `has no effect on ${service}, which only TCP, TLS or UDP routes reach; hash the SourceIP instead`;
    yield note(policy, [spelling], message);
  } else if (session.cookie?.secure && !requests.some(({ hasHttps }) => hasHttps)) {
    yield cookieNote(
      'secure',
      `no HTTPS listener leads to ${service}, so browsers drop the cookie unless a proxy in front terminates TLS`,
    );
  }
  for (const { snapshot, route, spec, hostnames } of requests) {
    const config = snapshot.directory.configOf(service)!;
    const shared = hostnames.find((host) => snapshot.directory.nameFor(config, host) !== config.name);
    if (shared !== undefined) {
      const owner = snapshot.directory.rivalsOf(config, shared)[0]!.service;
      const message = `${owner} uses this name on the same host, so the cookie of ${service} is ${config.suffixedName}`;
      yield note(policy, [spelling, 'sessionName'], message);
    }
    const { domain } = config;
    const host = hostnames.find((hostname) => domain && !isUnderDomain(hostname, domain.toLowerCase()));
    if (host) yield cookieNote('domain', `does not cover ${host} of ${route.title}, so browsers drop the cookie there`);
    const missed = spec.matches.find(
      ({ path }) => path.type !== 'RegularExpression' && !isUnderPath(path.value, session.cookie?.path ?? '/'),
    );
    if (missed) {
      const message = `does not cover ${missed.path.value} of ${route.title}, so browsers send no session there`;
      yield cookieNote('path', message);
    }
  }
}

/** The keys that a connection or flow can have. */
const STREAM_KEYS = ['Hostname', 'SourceIP'];

function onlyHost(rules: readonly ServedRule[]): string | undefined {
  const [host, another] = new Set(rules.flatMap(({ hostnames }) => hostnames));
  return another || host!.startsWith('*') ? undefined : host;
}

function* hashKeyNotes({ policy, cluster, rules }: Target): Generator<Finding> {
  const at = (message: string): Finding => note(policy, ['loadBalancing', 'consistentHash', 'keyType'], message);
  const keyType = cluster.spec.loadBalancing?.consistentHash?.keyType;
  const service = cluster.service.name;
  const host = keyType === 'Hostname' && onlyHost(rules);
  if (host) {
    yield at(`only ${host} leads to ${service}, so one pod gets every request; hash a key that varies`);
  } else if (keyType && !STREAM_KEYS.includes(keyType) && rules.every(({ isStream }) => isStream)) {
    yield at(`only TCP, TLS or UDP routes reach ${service}, so the source address is hashed instead`);
  }
}

function* overloadNotes({ policy, cluster, rules }: Target): Generator<Finding> {
  const keyType = cluster.spec.circuitBreaker?.queue?.fairBy?.keyType;
  const keyPath = ['circuitBreaker', 'queue', 'fairBy', 'keyType'];
  const service = cluster.service.name;
  const host = keyType === 'Hostname' && onlyHost(rules);
  if (host)
    yield note(policy, keyPath, `only ${host} leads to ${service}, so all have the same key; use one that varies`);
  if (!rules.every(({ isStream }) => isStream)) return;
  if (keyType && !STREAM_KEYS.includes(keyType)) {
    yield note(
      policy,
      keyPath,
      `only TCP, TLS or UDP routes reach ${service}, so the source address is the key instead`,
    );
  }
  if (cluster.spec.retryConstraint) {
    yield note(policy, ['retryConstraint'], `has no effect on ${service}, which only TCP, TLS or UDP routes reach`);
  }
}

function* healthCheckNotes({ policy, cluster, rules }: Target): Generator<Finding> {
  const { healthCheck } = cluster.spec;
  const service = cluster.service.name;
  if (!healthCheck) return;
  const backends = rules.flatMap(({ spec }) => spec.backends).filter((one) => serviceOf(one.cluster ?? '') === service);
  if (rules.every(({ isStream }) => isStream)) {
    yield note(policy, ['healthCheck'], `has no effect on ${service}, which only TCP, TLS or UDP routes reach`);
  } else if (healthCheck.grpc && !backends.some(({ http2 }) => http2)) {
    const message =
      `requests reach ${service} only in HTTP/1.1, so a pod that speaks no gRPC is checked by a GET; ` +
      'use a GRPCRoute, or set appProtocol: kubernetes.io/h2c on its port';
    yield note(policy, ['healthCheck', 'grpc'], message);
  }
}

function* zoneNotes({ manifests }: OfflineCluster, { spec, service }: Cluster): Generator<Finding> {
  if (!spec.prefersSameZone || spec.endpoints.length === 0 || spec.endpoints.some(({ zone }) => zone)) return;
  const message = `has no effect, since no endpoint of ${service.name} has a zone; set zone in its EndpointSlices`;
  yield spec.loadBalancing?.preferSameZone
    ? note(
        manifests.get(titleOf({ kind: 'BackendLBPolicy', key: spec.policy! }))!,
        ['loadBalancing', 'preferSameZone'],
        message,
      )
    : note(manifests.get(titleOf({ kind: 'Service', key: service.name }))!, ['trafficDistribution'], message);
}

/** Includes the Services of routes that are refused or belong to another controller. */
function servicesInUse({ manifests, gateways }: OfflineCluster): Set<string> {
  const named = [...manifests.values()].filter(isRoute).flatMap(({ object: { metadata, spec } }) => {
    const rules: readonly { backendRefs?: readonly { namespace?: string; name: string }[] }[] = spec.rules ?? [];
    const refs = rules.flatMap(({ backendRefs }) => backendRefs ?? []);
    return refs.map(({ namespace = metadata.namespace, name }) => `${namespace}/${name}`);
  });
  const served = [...gateways.values()].flatMap(({ backendClusters }) => [...backendClusters.keys()].map(serviceOf));
  return new Set([...named, ...served]);
}

function* unusedTargetNotes(cluster: OfflineCluster): Generator<Finding> {
  const used = servicesInUse(cluster);
  for (const policy of cluster.manifests.values()) {
    if (policy.kind !== 'BackendLBPolicy' || !hasFeature(normalisePolicy(policy.object.spec).features)) continue;
    for (const [index, ref] of policy.object.spec.targetRefs.entries()) {
      const key = `${policy.object.metadata.namespace}/${ref.name}`;
      if (!isServiceRef(ref) || used.has(key) || !cluster.manifests.has(titleOf({ kind: 'Service', key }))) continue;
      const message = `no route in these files leads to ${key}, and a policy acts only on traffic through a Gateway`;
      yield note(policy, ['targetRefs', index], message);
    }
  }
}

function* unusedFilterNotes({ manifests }: OfflineCluster): Generator<Finding> {
  const named = new Set<string>();
  for (const route of manifests.values()) {
    if (route.kind !== 'HTTPRoute' && route.kind !== 'GRPCRoute') continue;
    const places = (route.object.spec.rules ?? []).flatMap((rule) => [rule, ...(rule.backendRefs ?? [])]);
    for (const { extensionRef } of places.flatMap(({ filters = [] }) => filters)) {
      if (extensionRef) named.add(`${route.object.metadata.namespace}/${extensionRef.name}`);
    }
  }
  for (const filter of manifests.values()) {
    if (filter.kind !== 'RouteFilter' || named.has(filter.key)) continue;
    yield note(filter, [], 'no route in these files names it in an ExtensionRef filter, and it acts only on those');
  }
}

/** Returns each note once, even if several Gateways or rules lead to it. */
export function notesOf(cluster: OfflineCluster): Finding[] {
  const rules = servedRules(cluster);
  const notes = [
    ...rules.flatMap((rule) => [...weightNotes(rule)]),
    ...targetsOf(cluster, rules).flatMap((target) => [
      ...sessionNotes(target),
      ...hashKeyNotes(target),
      ...healthCheckNotes(target),
      ...overloadNotes(target),
    ]),
    ...rules.flatMap(({ split }) => split.clusters.flatMap((one) => [...zoneNotes(cluster, one)])),
    ...unusedTargetNotes(cluster),
    ...unusedFilterNotes(cluster),
  ];
  return [...new Map(notes.map((finding) => [describeFinding(finding), finding])).values()];
}
