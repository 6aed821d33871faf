import assert from 'node:assert/strict';
import type * as Translation from '../../../operator/translate/translator.ts';
import { CONTROLLER_NAME } from '../../../operator/translate/translation.ts';
import type * as Log from '../../../platform/log.ts';
import { freePort } from '../../../platform/testing/free-port.ts';
import type * as Config from '../../../proxy/runtime/config.ts';
import type * as Runtime from '../../../proxy/runtime/proxy.ts';
import type * as Wire from '../../../snapshot/wire.ts';
import { pathWith } from '../../tool.ts';
import { loopbackEndpoints, startBackend } from '../backend.ts';
import { get } from '../client.ts';
import { fromDist } from '../dist.ts';
import type { Schedule } from '../efficiency.ts';
import { scratchFolder } from '../load.ts';
import * as objects from '../objects.ts';
import type { Endpoints } from '../../orders-site.ts';
import { markdownTable, quantile, whole } from '../report.ts';

const SIZES = [500, 5000, 50_000];
const CHANGES = 30;

/** Milliseconds, by what was timed. */
type Timings = Map<string, number[]>;

async function measure(routes: number, endpoints: Endpoints, timings: Timings): Promise<void> {
  const { Translator } = await fromDist<typeof Translation>('operator/translate/translator');
  const { startProxy } = await fromDist<typeof Runtime>('proxy/runtime/proxy');
  const { loadDataplaneConfig } = await fromDist<typeof Config>('proxy/runtime/config');
  const { createLogger } = await fromDist<typeof Log>('platform/log');
  const { encodeEntries, UpdateAssembler } = await fromDist<typeof Wire>('snapshot/wire');

  const [translator, assembler, port] = [new Translator({ inCluster: true }), new UpdateAssembler(), await freePort()];
  const config = { ...loadDataplaneConfig(undefined), workers: 1, drainMs: 0 };
  const proxy = await startProxy({
    config,
    log: createLogger('error'),
    address: '127.0.0.1',
    adminPort: 0,
    metricsPort: 0,
  });
  await using running = new AsyncDisposableStack();
  running.defer(() => proxy.drain());
  // The worker's start is not part of loading.
  await proxy.apply({ version: '0', full: true, delta: {} });
  let sequence = 0;

  async function time(name: string, manifests: readonly objects.Manifest[]): Promise<void> {
    const record = (step: string, ms: number): unknown => timings.set(step, [...(timings.get(step) ?? []), ms]);
    const inputs = objects.asInputs(manifests);
    const start = performance.now();
    const [delta] = translator.apply(inputs).deltas.values();
    const translated = performance.now();
    assert(delta, `${name} changed nothing`);
    const lines = encodeEntries(delta);
    for (const line of lines) assembler.add(JSON.parse(line.toString()), line.length);
    const commit = { sequence: ++sequence, lines: lines.length, version: String(sequence), full: sequence === 1 };
    assert.deepEqual(await proxy.apply(assembler.commit({ type: 'commit', ...commit, positions: {} })), []);
    record(`Load ${name}`, performance.now() - translated);
    record(`Translate ${name}`, translated - start);
  }

  const front = [objects.gatewayClass('plimsoll', CONTROLLER_NAME), objects.gateway({ port })];
  await time('all', [...front, ...objects.fleet(routes, endpoints)]);
  for (let n = 0; n < CHANGES; n++) {
    const changed = n * objects.ROUTES_PER_SERVICE;
    const service = objects.serviceOf(changed);
    await time('a route', [objects.numberedRoute(changed, service, 'new')]);
    await time('a new route', [objects.numberedRoute(routes + n, service)]);
    await time('a policy', [objects.policy(service, `renamed-${n}`)]);
    await time('endpoints', [
      objects.endpointSlice(service, { ...endpoints, addresses: endpoints.addresses.slice(1) }),
    ]);
    const { status, headers } = await get(`http://127.0.0.1:${port}/`, objects.addressOf(changed));
    assert.deepEqual([status, headers['x-revision']], [200, 'new']);
    assert.match(String(headers['set-cookie']), /^renamed-/);
  }
}

/** From objects to a delta, and from there through the wire format until a worker serves it. */
export async function translation({ rounds }: Schedule): Promise<string> {
  process.env.PATH = pathWith('haproxy');
  using folder = scratchFolder();
  const endpoints = await loopbackEndpoints(4);
  await using _backend = await startBackend(folder.path, endpoints, { replyBytes: 100 });
  await measure(SIZES[1]!, endpoints, new Map());
  const bySize = SIZES.map((): Timings => new Map());
  for (let round = 1; round <= rounds; round++) {
    console.error(`Round ${round} of ${rounds}`);
    for (const [index, routes] of SIZES.entries()) await measure(routes, endpoints, bySize[index]!);
  }
  const rows = [...bySize[0]!.keys()].toSorted().map((step) => {
    const ms = bySize.map((timings) => quantile(timings.get(step)!, 0.5));
    const growth = ms.slice(1).map((value, index) => (value / ms[index]!).toFixed(1));
    return [step, ...ms.map((value) => (value < 10 ? value.toFixed(2) : whole(value))), growth.join(', ')];
  });
  return markdownTable(['Median ms', ...SIZES.map((routes) => `${whole(routes)} routes`), 'Growth per ×10'], rows);
}
