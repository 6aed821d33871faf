import { readKeyPair } from './certificates.ts';
import { buildCluster } from './cluster.ts';
import { indexSlice } from './endpoints.ts';
import { translateGatewayClass } from './gateway-class.ts';
import { reportGateway } from './gateway-status.ts';
import { translateGateway } from './gateway.ts';
import { indexGrant } from './grants.ts';
import { Stage, type Table } from './graph.ts';
import { HTTP_ROUTE } from './http-route.ts';
import { splitKey, type Model } from './model.ts';
import { electPolicy, reportPolicy, translatePolicy } from './policy.ts';
import { translateRoute } from './route.ts';
import { summariseService } from './service.ts';

export type AnyStage = Pick<Stage<unknown>, 'settle' | 'footprint'>;

function demandCluster(model: Model, use: string): void {
  const [gateway, cluster] = splitKey(use);
  model.clusterGateways.put(cluster, gateway, true);
}

function publishCluster(model: Model, use: string): void {
  const cluster = model.clusters.get(splitKey(use)[1]);
  if (cluster) model.entries.backendClusters.put(use, cluster);
}

/** The whole translation. A stage reads only what earlier ones write, so one pass in this order settles it. */
export function createStages(model: Model): AnyStage[] {
  const stage = <V>(name: string, source: Table<V>, derive: (model: Model, key: string, value: V) => void): AnyStage =>
    new Stage(name, source, (key, value) => derive(model, key, value));
  const { objects } = model;
  return [
    stage('GatewayClass', objects.GatewayClass, translateGatewayClass),
    stage('ReferenceGrant', objects.ReferenceGrant, indexGrant),
    stage('Secret', objects.Secret, (_, key, secret) => model.keyPairs.put(key, readKeyPair(key, secret))),
    stage('Service', objects.Service, (_, key, service) => model.services.put(key, summariseService(service))),
    stage('EndpointSlice', objects.EndpointSlice, indexSlice),

    stage('BackendLBPolicy', objects.BackendLBPolicy, translatePolicy),
    stage('policies of Service', model.candidates.present, electPolicy),
    stage('status of BackendLBPolicy', model.policyReports, reportPolicy),

    stage('Gateway', objects.Gateway, translateGateway),
    stage('use of Secret', model.secretUsers.present, (_, key) => model.wantedSecrets.put(key, true)),
    stage('HTTPRoute', objects.HTTPRoute, (_, key, route) => translateRoute(model, HTTP_ROUTE, key, route)),
    stage('status of Gateway', model.gatewayReports, reportGateway),

    stage('use of cluster', model.clusterRoutes.present, demandCluster),
    stage('cluster', model.clusterGateways.present, buildCluster),
    stage('entry for cluster', model.clusterRoutes.present, publishCluster),
  ];
}
