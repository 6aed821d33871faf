import { Connection } from '../../operator/kube/connection.ts';
import { Operator } from '../../operator/operator.ts';
import { loadOperatorSettings } from '../../operator/settings.ts';
import { createLogger } from '../../platform/log.ts';
import { shutdownRequested } from '../../platform/shutdown.ts';
import { createWebhookApp } from '../../webhook/app.ts';

export interface OperatorOptions {
  readonly config: string;
}

export async function runOperator({ config }: OperatorOptions): Promise<void> {
  const settings = loadOperatorSettings(config);
  const log = createLogger(settings.logLevel);
  const stopping = shutdownRequested();
  const operator = new Operator(
    Connection.fromEnvironment(),
    settings,
    (onAnswer) => createWebhookApp(log, onAnswer),
    log,
  );
  try {
    const signal = await Promise.race([stopping, operator.start().then(() => stopping)]);
    log.info({ signal }, 'shutting down');
  } finally {
    await operator.stop();
  }
}
