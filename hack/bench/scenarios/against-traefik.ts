import { callGrpc } from '../client.ts';
import { bareNode } from '../contenders/bare-node.ts';
import { traefik } from '../contenders/traefik.ts';
import { measureEfficiency, type Schedule, type Workload } from '../efficiency.ts';
import { efficiencyTable, markdownTable, median, ratioOf, whole } from '../report.ts';
import { noSession, oneSession } from '../sessions.ts';
import { HEADLINE } from './sticky.ts';

const noHeaders: Workload['requestHeaders'] = () => Promise.resolve({});

function besideTraefik(change: Partial<Workload>): (schedule: Schedule) => Promise<string> {
  return async (schedule) => efficiencyTable(await measureEfficiency({ ...HEADLINE, ...change }, schedule));
}

function besideBareNode(change: Partial<Workload>): (schedule: Schedule) => Promise<string> {
  const workload = { ...HEADLINE, ...change };
  const bare = { ...workload, contenders: [bareNode], requestHeaders: noHeaders };
  return async (schedule) => efficiencyTable(await measureEfficiency([workload, bare], schedule), [traefik.name]);
}

export const newSessions = besideTraefik({ requestHeaders: noSession });
export const https = besideTraefik({ protocol: 'HTTPS' });
export const http2 = besideTraefik({ protocol: 'HTTP/2' });
export const grpc = besideBareNode({ protocol: 'gRPC', requestHeaders: (url) => oneSession(url, callGrpc) });
export const largeReplies = besideTraefik({ replyBytes: 1_000_000 });
export const tcp = besideBareNode({ protocol: 'TCP', requestHeaders: noHeaders });

export async function latency(schedule: Schedule): Promise<string> {
  const results = await measureEfficiency(HEADLINE, schedule, (top) => top.get(traefik.name)! / 2);
  const rows = [...results].map(([name, samples]) => [
    name,
    ratioOf(samples, results.get(traefik.name)!, 'p99Ms').toFixed(2),
    median(samples, 'p99Ms').toFixed(2),
    samples.map(({ p99Ms }) => p99Ms.toFixed(2)).join(', '),
    whole(median(samples, 'perSecond')),
  ]);
  return markdownTable(['Proxy', '× Traefik', 'p99 ms', 'Rounds', 'Requests/s'], rows);
}
