import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { loopbackEndpoints } from '../backend.ts';
import { ENDPOINT_HEADER, get } from '../client.ts';
import type { Schedule } from '../efficiency.ts';
import { applyLoad, type LoadResult } from '../load.ts';
import { endpointSlice, ORDERS } from '../objects.ts';
import { REPLY_BYTES, startReplica } from '../replica.ts';
import { markdownTable, quantile } from '../report.ts';
import { noSession } from '../sessions.ts';

const RATE = 2000;
const CHANGE_EVERY_MS = 250;

/** The longest that a request waits, with and without endpoints of a 1,000-endpoint ring being replaced. */
export async function ring({ rounds, seconds }: Schedule): Promise<string> {
  await using running = new AsyncDisposableStack();
  const endpoints = await loopbackEndpoints(1001);
  const replica = await startReplica(running, endpoints);
  const { url } = replica.proxy;
  const requests = await noSession(url);
  const load = { url, requests, connections: 64, replyBytes: REPLY_BYTES, seconds, rate: RATE };
  const homeOfProbe = async (): Promise<unknown> => (await get(url, requests[0]!)).headers[ENDPOINT_HEADER];

  // Translated once, since that is the operator's work and would take a core from the proxy or its load.
  const without = new Map<unknown, Buffer[]>();

  // Each change brings one endpoint back and takes the probe's away, so a change that does not apply shows.
  async function change(): Promise<void> {
    const home = await homeOfProbe();
    const addresses = endpoints.addresses.filter((address) => address !== home);
    if (!without.has(home)) without.set(home, replica.translate([endpointSlice(ORDERS, { ...endpoints, addresses })]));
    replica.publish(without.get(home)!);
    await sleep(CHANGE_EVERY_MS);
    for (let waits = 0; (await homeOfProbe()) === home; waits++) {
      assert(waits < 20, 'the ring did not change');
      await sleep(CHANGE_EVERY_MS);
    }
  }

  async function changing(): Promise<LoadResult> {
    const end = performance.now() + seconds * 1000;
    const changes = async (): Promise<void> => {
      while (performance.now() < end) await change();
    };
    return (await Promise.all([applyLoad(load), changes()]))[0];
  }

  await applyLoad({ ...load, rate: undefined });
  await changing();
  const longest = { Unchanged: [] as number[], 'Four changes a second': [] as number[] };
  for (let round = 0; round < rounds; round++) {
    longest.Unchanged.push((await applyLoad(load)).maxMs);
    longest['Four changes a second'].push((await changing()).maxMs);
  }
  const rows = Object.entries(longest).map(([name, ms]) => [name, ...[0.5, 1].map((q) => quantile(ms, q).toFixed(1))]);
  return markdownTable(['Ring of 1,000', 'Longest request, ms: median round', 'Worst round'], rows);
}
