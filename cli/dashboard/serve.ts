import { createLogger } from '../../platform/log.ts';
import { shutdownRequested } from '../../platform/shutdown.ts';
import { serve } from '../../proxy/admin/serve.ts';
import type { GatewayName } from '../replicas/gateway-name.ts';
import { listPods, loadKubeConfig } from '../replicas/pods.ts';
import { dashboardApp } from './app.ts';
import { GatewayReadings } from './gateway-readings.ts';
import { ReplicaSet } from './replica-set.ts';

/** The page has no login, and reads the cluster with the user's rights. */
const ADDRESS = '127.0.0.1';

export interface DashboardOptions {
  readonly gateway: GatewayName;
  readonly context?: string;
  readonly port: number;
}

/** Resolves at SIGTERM or SIGINT. */
export async function serveDashboard({ gateway, context, port }: DashboardOptions): Promise<void> {
  const name = `${gateway.namespace}/${gateway.name}`;
  const config = loadKubeConfig(context);
  // A watch would retry for ever, but a wrong name or a missing right should end the command.
  await listPods(config, gateway).catch((error: Error) => {
    throw new Error(`cannot show Gateway ${name}: ${error.message}`, { cause: error });
  });
  const replicas = new ReplicaSet(config, gateway, createLogger('warn'));
  await replicas.whenListed;
  const readings = new GatewayReadings(name, replicas);
  const app = dashboardApp(replicas, readings, ADDRESS);
  const server = await serve(async (request, response) => app(request, response), 'dashboard', port, ADDRESS);
  const stopped = shutdownRequested();
  process.stdout.write(`Gateway ${name} is at http://${ADDRESS}:${server.port}/\n`);
  await stopped;
  readings.close();
  replicas.close();
  await server.close();
}
