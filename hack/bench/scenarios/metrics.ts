import type { Contender } from '../contender.ts';
import { plimsollWith } from '../contenders/plimsoll.ts';
import { measureEfficiency, type Schedule } from '../efficiency.ts';
import { efficiencyTable } from '../report.ts';
import { HEADLINE } from './sticky.ts';

/** The benchmark would otherwise keep all that the proxy prints. */
const DISCARDING_OUTPUT = ['sh', '-c', 'exec "$@" >/dev/null', 'sh'];

function configured(name: string, config: object): Contender {
  const contender = plimsollWith(name, { config });
  return { ...contender, configure: (site) => [...DISCARDING_OUTPUT, ...contender.configure(site)] };
}

/** What metrics and the access log cost under the load of `sticky`. */
export async function metrics(schedule: Schedule): Promise<string> {
  const contenders = [
    configured('Metrics', {}),
    configured('No metrics', { request_metrics: false }),
    configured('Metrics and access log', { access_log: true }),
    configured('Request ids', { request_id: true }),
  ];
  return efficiencyTable(await measureEfficiency({ ...HEADLINE, contenders }, schedule));
}
