import { availableParallelism, cpus } from 'node:os';
import { resolve } from 'node:path';
import { Argument, Command } from 'commander';
import { count } from '../arguments.ts';
import { compile } from './dist.ts';
import type { Schedule } from './efficiency.ts';
import { adaptive, adaptivePods } from './scenarios/adaptive.ts';
import { scale, workers } from './scenarios/against-headline.ts';
import * as rivals from './scenarios/against-rivals.ts';
import { balancing, type BalancingOptions } from './scenarios/balancing.ts';
import { cluster, type ClusterOptions } from './scenarios/cluster.ts';
import { dashboard } from './scenarios/dashboard.ts';
import { edits } from './scenarios/edits.ts';
import * as guards from './scenarios/guards.ts';
import { healthChecks } from './scenarios/health-checks.ts';
import { memory } from './scenarios/memory.ts';
import { metrics } from './scenarios/metrics.ts';
import { ring } from './scenarios/ring.ts';
import { sticky } from './scenarios/sticky.ts';
import { tracing } from './scenarios/tracing.ts';
import { translation } from './scenarios/translation.ts';

type Options = Schedule & ClusterOptions & BalancingOptions & { readonly profile?: boolean };

/** It takes its own measurements, and returns its report in Markdown. The goal is printed above that. */
type Scenario = readonly [measure: (options: Options) => Promise<string>, goal?: string];

const GUARD_GOAL = 'at least 0.9 × no filter and 2.0 × Envoy';

const DATA_PLANE: Record<string, Scenario> = {
  sticky: [sticky, 'at least 1.0 × HAProxy and 2.4 × Envoy'],
  h2c: [rivals.h2c, 'at least 0.55 × HAProxy and 2.0 × Envoy'],
  grpc: [rivals.grpc, 'at least 0.55 × HAProxy and 2.0 × Envoy'],
  http2: [rivals.http2, 'at least 0.8 × HAProxy and 2.4 × Envoy'],
  tcp: [rivals.tcp, 'at least 0.95 × HAProxy'],
  chunks: [rivals.chunks, 'at least 0.4 × HAProxy'],
  pods: [rivals.pods, 'at least 0.6 × HAProxy'],
  'bounded-pods': [rivals.boundedPods, 'at least 0.6 × HAProxy'],
  patterns: [rivals.patterns, 'at least 1.5 × HAProxy'],
  'similar-patterns': [rivals.similarPatterns],
  browser: [rivals.browser, 'at least 0.8 × HAProxy'],
  'browser-http2': [rivals.browserHttp2, 'at least 0.8 × HAProxy'],
  events: [rivals.events, 'at least 0.8 × HAProxy'],
  'new-connections': [rivals.newConnections, 'at least 0.8 × HAProxy'],
  'full-handshakes': [rivals.fullHandshakes],
  'resumed-handshakes': [rivals.resumedHandshakes],
  transport: [rivals.transport, 'at least 1.25 × transport: node'],
  'tcp-transport': [rivals.tcpTransport],
  addresses: [guards.addresses, GUARD_GOAL],
  'rate-limit': [guards.rateLimit, GUARD_GOAL],
  jwt: [guards.jwt, GUARD_GOAL],
  'auth-http': [guards.externalAuth('HTTP'), 'at least 2.0 × Envoy'],
  'auth-grpc': [guards.externalAuth('GRPC'), 'at least 2.0 × Envoy'],
  scale: [scale, 'at least 0.9 × the headline, each'],
  'new-sessions': [rivals.newSessions, 'at least 1.3 × Traefik'],
  https: [rivals.https, 'at least 1.3 × Traefik'],
  'large-replies': [rivals.largeReplies, 'at least 1.0 × Traefik'],
  latency: [rivals.latency, 'a p99 of at most 1.0 × Traefik'],
  workers: [workers, 'at least 0.85 × the headline'],
  metrics: [metrics],
  tracing: [tracing, 'at least 0.95 × Off'],
  memory: [
    memory,
    'at most 90 MB idle, 160 MB with 5,000 routes, 10 kB for an idle connection, and 16 kB for one of HTTP/2 beside its TLS',
  ],
  adaptive: [adaptive, 'at least 0.95 × RoundRobin for Adaptive'],
  'adaptive-pods': [adaptivePods, 'at least 0.95 × RoundRobin for Adaptive'],
  ring: [ring, 'no stall of more than 20 ms'],
};

const SCENARIOS: Record<string, Scenario> = {
  ...DATA_PLANE,
  balancing: [balancing],
  translation: [translation, 'a growth of 10 for all, and of 1 for one change'],
  edits: [edits, 'at most 130 CPU ms with 5,000 routes, and 980 with 50,000'],
  'health-checks': [healthChecks, 'at most 10% of a core'],
  dashboard: [dashboard, 'new figures at each poll, in at most 300 MB'],
  cluster: [cluster],
};

const command = new Command('npm run bench --')
  .addArgument(new Argument('[scenario...]', 'default: those of the data plane').choices(Object.keys(SCENARIOS)))
  .option('--rounds <n>', 'measured rounds, after one to warm up', count, 5)
  .option('--seconds <n>', 'of load on each proxy in each round (default: 1, or 5 in balancing)', count)
  .option('--only <names>', 'run only these contenders, such as plimsoll,haproxy', (text) =>
    text.toLowerCase().split(','),
  )
  .option('--rows <names>', 'balancing: run only these tables or rows, such as zones,slow', (text) => text.split(','))
  .option('--timeline', 'balancing: also print each second of each run')
  .option('--baseline <folder>', 'also run the Plimsoll that is compiled in this checkout', (path) => resolve(path))
  .option('--profile', "add a round that takes a CPU profile of Plimsoll's worker")
  .option('--chart', 'sticky, balancing: redraw its chart in docs/')
  .option('--routes <n>', 'edits, cluster: routes in all; in cluster, a fifth come in the burst', count, 5000)
  .option('--churn <seconds>', 'cluster: how long endpoints churn', count, 600)
  .option('--patience <seconds>', 'cluster: how long to wait for Traefik at each step', count, 30)
  .parse();

if (availableParallelism() < 2) command.error('The benchmark needs two cores: one for the proxy, one for the load.');

const given = command.opts<Omit<Options, 'seconds'> & { seconds?: number }>();
compile();
console.log(`${cpus()[0]?.model}, Node ${process.versions.node}`);
for (const name of command.args.length > 0 ? command.args : Object.keys(DATA_PLANE)) {
  const [measure, goal] = SCENARIOS[name]!;
  const options = { ...given, seconds: given.seconds ?? (name === 'balancing' ? 5 : 1) };
  const start = performance.now();
  console.log(`\n${name}, ${options.rounds} × ${options.seconds} s${goal ? ` (goal: ${goal})` : ''}`);
  try {
    console.log(`\n${await measure({ ...options, profileAs: options.profile ? name : undefined })}`);
  } catch (error) {
    console.error(`${name} failed:`, error);
    process.exitCode = 1;
  }
  console.error(`${name} took ${Math.round((performance.now() - start) / 1000)} s`);
}
