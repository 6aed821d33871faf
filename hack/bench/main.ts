import { availableParallelism, cpus } from 'node:os';
import { Argument, Command, InvalidArgumentError } from 'commander';
import type { Schedule } from './efficiency.ts';
import { balancing } from './scenarios/balancing.ts';
import { metrics } from './scenarios/metrics.ts';
import { sticky } from './scenarios/sticky.ts';

/** A scenario takes its own measurements, and returns its report in Markdown. */
const SCENARIOS: Record<string, (schedule: Schedule) => Promise<string>> = { sticky, metrics, balancing };

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

const command = new Command('npm run bench --')
  .addArgument(new Argument('[scenario...]', 'default: all').choices(Object.keys(SCENARIOS)))
  .option('--rounds <n>', 'measured rounds, after one to warm up', count, 5)
  .option('--seconds <n>', 'of load on each proxy in each round', count, 5)
  .parse();

if (availableParallelism() < 2) command.error('The benchmark needs two cores: one for the proxy, one for the load.');

const schedule = command.opts<Schedule>();
console.log(`${cpus()[0]?.model}, Node ${process.versions.node}, ${schedule.rounds} × ${schedule.seconds} s`);
for (const name of command.args.length > 0 ? command.args : Object.keys(SCENARIOS)) {
  console.log(`\n${name}\n\n${await SCENARIOS[name]!(schedule)}`);
}
