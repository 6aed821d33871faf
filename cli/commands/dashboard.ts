import type { Command } from 'commander';
import { printable } from '../../platform/printable.ts';
import { BadQuestion } from '../../proxy/explain/question.ts';
import type { DashboardOptions } from '../dashboard/serve.ts';
import { requireNode24 } from '../replicas/gateway-name.ts';

export async function dashboard(options: DashboardOptions, command: Command): Promise<void> {
  requireNode24("open one replica's page");
  const { serveDashboard } = await import('../dashboard/serve.ts');
  await serveDashboard(options).catch((error: Error) => {
    if (error instanceof BadQuestion) command.error(`error: ${printable(error.message)}`);
    throw error;
  });
}
