import { availableParallelism, cpus } from 'node:os';
import { Argument, Command } from 'commander';
import { count } from '../arguments.ts';
import { compile } from './dist.ts';
import type { Schedule } from './efficiency.ts';
import { scale, workers } from './scenarios/against-headline.ts';
import { grpc, http2, https, largeReplies, latency, newSessions, tcp } from './scenarios/against-traefik.ts';
import { balancing } from './scenarios/balancing.ts';
import { cluster, type ClusterOptions } from './scenarios/cluster.ts';
import { memory } from './scenarios/memory.ts';
import { metrics } from './scenarios/metrics.ts';
import { ring } from './scenarios/ring.ts';
import { sticky } from './scenarios/sticky.ts';
import { translation } from './scenarios/translation.ts';

type Options = Schedule & ClusterOptions & { readonly chart?: boolean; readonly profile?: boolean };

/** It takes its own measurements, and returns its report in Markdown. The goal is printed above that. */
type Scenario = readonly [measure: (options: Options) => Promise<string>, goal?: string];

const DATA_PLANE: Record<string, Scenario> = {
  sticky: [sticky, 'at least 0.70 × HAProxy and 2.4 × Traefik'],
  scale: [scale, 'at least 0.9 × the headline, each'],
  'new-sessions': [newSessions, 'at least 1.3 × Traefik'],
  https: [https, 'at least 1.3 × Traefik'],
  http2: [http2, 'at least 1.3 × Traefik'],
  grpc: [grpc, 'at least 1.3 × Traefik'],
  'large-replies': [largeReplies, 'at least 1.0 × Traefik'],
  tcp: [tcp, 'at least 1.0 × Traefik'],
  latency: [latency, 'a p99 of at most 1.0 × Traefik'],
  workers: [workers, 'at least 0.85 × the headline'],
  metrics: [metrics],
  memory: [memory, 'at most 90 MB idle, 160 MB with 5,000 routes, and 10 kB for each idle connection'],
  ring: [ring, 'no stall of more than 20 ms'],
};

const SCENARIOS: Record<string, Scenario> = {
  ...DATA_PLANE,
  balancing: [balancing],
  translation: [translation, 'a growth of 10 for all, and of 1 for one change'],
  cluster: [cluster],
};

const command = new Command('npm run bench --')
  .addArgument(new Argument('[scenario...]', 'default: those of the data plane').choices(Object.keys(SCENARIOS)))
  .option('--rounds <n>', 'measured rounds, after one to warm up', count, 5)
  .option('--seconds <n>', 'of load on each proxy in each round', count, 5)
  .option('--profile', "add a round that takes a CPU profile of Plimsoll's worker")
  .option('--chart', 'sticky, balancing: redraw its chart in docs/')
  .option('--routes <n>', 'cluster: routes in all, of which a fifth come in the burst', count, 5000)
  .option('--churn <seconds>', 'cluster: how long endpoints churn', count, 600)
  .option('--patience <seconds>', 'cluster: how long to wait for Traefik at each step', count, 30)
  .parse();

if (availableParallelism() < 2) command.error('The benchmark needs two cores: one for the proxy, one for the load.');

const options = command.opts<Options>();
compile();
console.log(`${cpus()[0]?.model}, Node ${process.versions.node}, ${options.rounds} × ${options.seconds} s`);
for (const name of command.args.length > 0 ? command.args : Object.keys(DATA_PLANE)) {
  const [measure, goal] = SCENARIOS[name]!;
  const start = performance.now();
  console.log(`\n${name}${goal ? ` (goal: ${goal})` : ''}`);
  try {
    console.log(`\n${await measure({ ...options, profileAs: options.profile ? name : undefined })}`);
  } catch (error) {
    console.error(`${name} failed:`, error);
    process.exitCode = 1;
  }
  console.error(`${name} took ${Math.round((performance.now() - start) / 1000)} s`);
}
