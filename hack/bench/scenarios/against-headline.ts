import { availableParallelism } from 'node:os';
import { range } from '../../batches.ts';
import { plimsollWith } from '../contenders/plimsoll.ts';
import { measureEfficiency, type Schedule, type Workload } from '../efficiency.ts';
import { addressOf } from '../objects.ts';
import { efficiencyTable } from '../report.ts';
import { manySessions, oneSessionAt } from '../sessions.ts';
import { HEADLINE } from './sticky.ts';

const BASE = 'Headline';

function besideHeadline(...changes: Partial<Workload>[]): (schedule: Schedule) => Promise<string> {
  const workloads = [{ contenders: [plimsollWith(BASE)] }, ...changes].map((change) => ({ ...HEADLINE, ...change }));
  return async (schedule) => efficiencyTable(await measureEfficiency(workloads, schedule), [BASE]);
}

export const scale = besideHeadline(
  {
    contenders: [plimsollWith('5,000 routes', { routes: 5000 })],
    requestHeaders: (url) => oneSessionAt(url, range(5000, addressOf)),
  },
  { contenders: [plimsollWith('1,000 endpoints')], endpoints: 1000 },
  {
    contenders: [plimsollWith('… and 1,000 sessions')],
    endpoints: 1000,
    requestHeaders: (url) => manySessions(url, 1000),
  },
  { contenders: [plimsollWith('10,000 cookies')], requestHeaders: (url) => manySessions(url, 10_000) },
);

/** Without a third core, the second worker shares the load's. */
const ON_TWO_CORES = ['taskset', '--cpu-list', availableParallelism() > 2 ? '0,2' : '0,1'];

export const workers = besideHeadline({
  contenders: [
    plimsollWith('Two workers, one core', { workers: 2 }),
    { ...plimsollWith('Two workers, two cores', { workers: 2 }), pinning: ON_TWO_CORES },
  ],
});
