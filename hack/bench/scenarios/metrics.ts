import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Contender } from '../contender.ts';
import { plimsollCommand } from '../contenders/plimsoll.ts';
import { measureEfficiency, type Schedule } from '../efficiency.ts';
import { efficiencyTable } from '../report.ts';
import { HEADLINE } from './sticky.ts';

/** The benchmark would otherwise keep all that the proxy prints. */
const DISCARDING_OUTPUT = ['sh', '-c', 'exec "$@" >/dev/null', 'sh'];

function configured(name: string, config: object): Contender {
  return {
    name,
    tools: [],
    configure(site) {
      const file = join(site.folder, 'config.json');
      writeFileSync(file, JSON.stringify({ dataplane: { config } }));
      return [...DISCARDING_OUTPUT, ...plimsollCommand(site), '--config', file];
    },
  };
}

/** What metrics and the access log cost under the load of `sticky`. */
export async function metrics(schedule: Schedule): Promise<string> {
  const contenders = [
    configured('Metrics', {}),
    configured('No metrics', { request_metrics: false }),
    configured('Metrics and access log', { access_log: true }),
  ];
  return efficiencyTable(await measureEfficiency({ ...HEADLINE, contenders }, schedule));
}
