import { callGrpc } from '../client.ts';
import { traefik } from '../contenders/traefik.ts';
import { measureEfficiency, type Schedule, type Workload } from '../efficiency.ts';
import { efficiencyTable, markdownTable, median, whole } from '../report.ts';
import { noSession, oneSession } from '../sessions.ts';
import { HEADLINE } from './sticky.ts';

function headlineBut(change: Partial<Workload>): (schedule: Schedule) => Promise<string> {
  return async (schedule) => efficiencyTable(await measureEfficiency({ ...HEADLINE, ...change }, schedule));
}

export const newSessions = headlineBut({ requestHeaders: noSession });
export const https = headlineBut({ protocol: 'HTTPS' });
export const http2 = headlineBut({ protocol: 'HTTP/2' });
export const grpc = headlineBut({ protocol: 'gRPC', requestHeaders: (url) => oneSession(url, callGrpc) });
export const largeReplies = headlineBut({ replyBytes: 1_000_000 });
export const tcp = headlineBut({ protocol: 'TCP', requestHeaders: () => Promise.resolve({}) });

export async function latency(schedule: Schedule): Promise<string> {
  const rate = (top: ReadonlyMap<string, number>): number => top.get(traefik.name)! / 2;
  const results = await measureEfficiency({ ...HEADLINE, rate }, schedule);
  const rows = [...results].map(([name, samples]) => [
    name,
    (median(samples, 'p99Ms') / median(results.get(traefik.name)!, 'p99Ms')).toFixed(2),
    median(samples, 'p99Ms').toFixed(2),
    samples.map(({ p99Ms }) => p99Ms.toFixed(2)).join(', '),
    whole(median(samples, 'perSecond')),
  ]);
  return markdownTable(['Proxy', '× Traefik', 'p99 ms', 'Rounds', 'Requests/s'], rows);
}
