import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../../platform/testing/free-port.ts';
import { LocalServer } from '../../local-server.ts';
import { pathWith } from '../../tool.ts';
import { ON_LOAD_CORE, type Contender } from '../contender.ts';
import { plimsollWith } from '../contenders/plimsoll.ts';
import { measureEfficiency, type Schedule } from '../efficiency.ts';
import { scratchFolder } from '../load.ts';
import { efficiencyTable } from '../report.ts';
import { HEADLINE } from './sticky.ts';

/** Only one request in a hundred runs the code for spans, so V8 takes this long to compile it. */
const WARM_UP_SECONDS = 20;

function exportNothing(url: string): Promise<Response> {
  return fetch(`${url}/v1/traces`, { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{}' });
}

async function startCollector(file: string): Promise<LocalServer> {
  const address = `127.0.0.1:${await freePort()}`;
  const env = { PATH: pathWith('otel-collector') };
  return LocalServer.start(`http://${address}`, [...ON_LOAD_CORE, 'otel-collector', address, file], env, exportNothing);
}

const sendingTo = (name: string, endpoint: string): Contender =>
  plimsollWith(name, { config: { tracing: { endpoint } } });

/** What tracing costs at the default ratio, under the load of `sticky`. */
export async function tracing(schedule: Schedule): Promise<string> {
  using scratch = scratchFolder();
  const file = join(scratch.path, 'spans.json');
  await using collector = await startCollector(file);
  const contenders = [
    plimsollWith('Off'),
    sendingTo('Tracing', collector.url),
    sendingTo('No collector', `http://127.0.0.1:${await freePort()}`),
  ];
  const results = await measureEfficiency({ ...HEADLINE, contenders, warmUpSeconds: WARM_UP_SECONDS }, schedule);
  const spans = readFileSync(file, 'utf8').split('"spanId"').length - 1;
  if (results.has('Tracing') && spans === 0) throw new Error('the collector got no spans');
  return `${efficiencyTable(results, ['Off', 'Baseline'])}\n\nThe collector got ${spans} spans.`;
}
