import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { printable } from '../../platform/printable.ts';
import { holdYoungGenerations } from '../../platform/young-generation.ts';
import { BadQuestion } from '../../proxy/explain/question.ts';
import type { DashboardOptions } from '../dashboard/serve.ts';
import { requireNode24 } from '../replicas/gateway-name.ts';

export async function dashboard(options: DashboardOptions, command: Command): Promise<void> {
  requireNode24("open one replica's page");
  // Each poll leaves garbage, and with memory to spare V8 would let the heap grow to several times what is in use.
  holdYoungGenerations();
  setFlagsFromString('--heap-growing-percent=15');
  const { serveDashboard } = await import('../dashboard/serve.ts');
  await serveDashboard(options).catch((error: Error) => {
    if (error instanceof BadQuestion) command.error(`error: ${printable(error.message)}`);
    throw error;
  });
}
