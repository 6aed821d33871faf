import { chooseTlsPolicies, indexTlsGateway, reportTlsPolicy, translateTlsPolicy } from './backend-tls.ts';
import { readCaBundle } from './ca-certificates.ts';
import { inspectCertificate } from './certificate-checks.ts';
import { readKeyPair } from './certificates.ts';
import { publishClosedListeners } from './closed-listeners.ts';
import { buildCluster } from './cluster.ts';
import { indexSlice } from './endpoints.ts';
import { summariseRefusedNames } from './external-names.ts';
import { translateGatewayClass } from './gateway-class.ts';
import { reportGateway } from './gateway-status.ts';
import { planGateway, translateGateway } from './gateway.ts';
import { indexGrant } from './grants.ts';
import { Stage, type Table } from './graph.ts';
import { GRPC_ROUTE } from './grpc-route.ts';
import { HTTP_ROUTE } from './http-route.ts';
import { readKeySet } from './key-sets.ts';
import { readPasswordFiles } from './password-files.ts';
import { attachListenerSet, reportListenerSet, resolveConflicts, translateListenerSet } from './listener-set.ts';
import { splitKey, type Model } from './model.ts';
import { translateParameters } from './parameters.ts';
import { publishListenerEntry, publishSecret } from './parent.ts';
import { choosePolicy, reportPolicy, translatePolicy } from './policy.ts';
import { publishRouteFilter, translateRouteFilter } from './route-filter.ts';
import { translateRoute } from './route.ts';
import { summariseService } from './service.ts';
import { TCP_ROUTE, TLS_ROUTE, UDP_ROUTE } from './stream-route.ts';

export type AnyStage = Pick<Stage<unknown>, 'update' | 'footprint'>;

function indexClusterUse(model: Model, use: string): void {
  const [gateway, cluster] = splitKey(use);
  model.clusterGateways.put(cluster, gateway, true);
}

function publishCluster(model: Model, use: string): void {
  const cluster = model.clusters.get(splitKey(use)[1]);
  if (cluster) model.entries.backendClusters.put(use, cluster);
}

/** The whole translation. A stage reads only what earlier stages write, so one pass in this order is enough. */
export function createStages(model: Model): AnyStage[] {
  const stage = <V>(name: string, source: Table<V>, derive: (model: Model, key: string, value: V) => void): AnyStage =>
    new Stage(name, source, (key, value) => derive(model, key, value));
  const { objects } = model;
  return [
    stage('GatewayClass', objects.GatewayClass, translateGatewayClass),
    stage('ReferenceGrant', objects.ReferenceGrant, indexGrant),
    stage('Secret', objects.Secret, (_, key, secret) => model.keyPairs.put(key, readKeyPair(key, secret))),
    stage('certificate of Secret', model.keyPairs, inspectCertificate),
    stage('ConfigMap', objects.ConfigMap, (_, key, map) => readCaBundle(model, 'ConfigMap', key, map)),
    stage('CAs of Secret', objects.Secret, (_, key, secret) => readCaBundle(model, 'Secret', key, secret)),
    stage('users of Secret', objects.Secret, readPasswordFiles),
    stage('key set of Secret', objects.Secret, (_, key, secret) => readKeySet(model, 'Secret', key, secret)),
    stage('key set of ConfigMap', objects.ConfigMap, (_, key, map) => readKeySet(model, 'ConfigMap', key, map)),
    stage('Service', objects.Service, (_, key, service) => model.services.put(key, summariseService(service))),
    stage('EndpointSlice', objects.EndpointSlice, indexSlice),
    stage('refused names of Service', model.refusedNames.present, summariseRefusedNames),

    stage('BackendLBPolicy', objects.BackendLBPolicy, translatePolicy),
    stage('policies of Service', model.candidates.present, choosePolicy),
    stage('status of BackendLBPolicy', model.policyReports, reportPolicy),

    stage('BackendTLSPolicy', objects.BackendTLSPolicy, translateTlsPolicy),
    stage('TLS policies of Service', model.tlsCandidates.present, chooseTlsPolicies),

    stage('GatewayParameters', objects.GatewayParameters, translateParameters),
    stage('Gateway', objects.Gateway, translateGateway),
    stage('ListenerSet', objects.ListenerSet, attachListenerSet),
    stage('ListenerSets of Gateway', model.setCandidates.present, resolveConflicts),
    stage('listeners of ListenerSet', model.setAttachments, translateListenerSet),
    stage('broken listeners of port', model.brokenListeners.present, publishClosedListeners),
    stage('entry for listener', model.listeners.present, publishListenerEntry),
    stage('plan of Gateway', model.gatewayReports, planGateway),

    stage('RouteFilter', objects.RouteFilter, translateRouteFilter),
    stage('HTTPRoute', objects.HTTPRoute, (_, key, route) => translateRoute(model, HTTP_ROUTE, key, route)),
    stage('GRPCRoute', objects.GRPCRoute, (_, key, route) => translateRoute(model, GRPC_ROUTE, key, route)),
    stage('TLSRoute', objects.TLSRoute, (_, key, route) => translateRoute(model, TLS_ROUTE, key, route)),
    stage('TCPRoute', objects.TCPRoute, (_, key, route) => translateRoute(model, TCP_ROUTE, key, route)),
    stage('UDPRoute', objects.UDPRoute, (_, key, route) => translateRoute(model, UDP_ROUTE, key, route)),

    stage('entry for RouteFilter', model.filterRoutes.present, publishRouteFilter),
    stage('use of', model.lookups.present, (_, key) => model.wanted.put(key, true)),
    stage('entry for Secret', model.secretUsers.present, publishSecret),

    stage('use of TLS', model.tlsRoutes.present, indexTlsGateway),
    stage('status of BackendTLSPolicy', model.tlsPolicyReports, reportTlsPolicy),
    stage('status of Gateway', model.gatewayReports, reportGateway),
    stage('status of ListenerSet', model.listenerSetReports, reportListenerSet),

    stage('use of cluster', model.clusterRoutes.present, indexClusterUse),
    stage('cluster', model.clusterGateways.present, buildCluster),
    stage('entry for cluster', model.clusterRoutes.present, publishCluster),
  ];
}
