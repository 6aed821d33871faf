import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from './eventually.ts';
import { Client, describeReply, type RequestOptions } from './http.ts';

export interface LoadOptions {
  url: string;
  /** Each has its own cookies, and one request in flight at most. */
  clients?: number;
  /** The most that all clients together send. */
  perSecond?: number;
  keepAlive?: boolean;
  request?: (client: number) => RequestOptions;
}

export interface LoadReport {
  succeeded: number;
  /** Every error, and every reply but a 200, with its time. */
  failures: string[];
  /** For each client, the pods that served it: one more entry each time it moved. */
  journeys: string[][];
}

export interface Progress {
  report: LoadReport;
  everyClientSends(): Promise<void>;
}

/** Ends the load of a test that timed out. */
const LONGEST_MS = 600_000;

/** Runs `during` under steady load on the echo backend. Every client sends requests before and after it, too. */
export async function underLoad(
  options: LoadOptions,
  during: (progress: Progress) => Promise<unknown>,
): Promise<LoadReport> {
  const { url, clients = 10, perSecond = 100, keepAlive, request } = options;
  const report: LoadReport = { succeeded: 0, failures: [], journeys: Array.from({ length: clients }, () => []) };
  const finished = report.journeys.map(() => 0);
  const pauseMs = (clients * 1000) / perSecond;
  let deadline = performance.now() + LONGEST_MS;

  async function visit(journey: string[], index: number) {
    const client = new Client({ keepAlive });
    await sleep((pauseMs * index) / clients);
    while (performance.now() < deadline) {
      try {
        const reply = await client.send(url, request?.(index));
        if (reply.status !== 200) throw new Error(describeReply(reply));
        const { pod } = reply.echo;
        if (journey.at(-1) !== pod) journey.push(pod);
        report.succeeded++;
      } catch (error) {
        report.failures.push(`${new Date().toISOString()} client ${index}: ${(error as Error).message}`);
      }
      finished[index]!++;
      await sleep(pauseMs);
    }
    client.close();
  }

  // Two requests each, since the first may have been under way already.
  function everyClientSends() {
    const goals = finished.map((count) => count + 2);
    return eventually(() => {
      if (goals.some((goal, index) => finished[index]! < goal)) throw new Error('the load has stalled');
    });
  }

  const visits = report.journeys.map(visit);
  try {
    await everyClientSends();
    await during({ report, everyClientSends });
    await everyClientSends();
  } finally {
    deadline = 0;
    await Promise.all(visits);
  }
  return report;
}
