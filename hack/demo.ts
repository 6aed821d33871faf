// `npm start`: serves examples/ in front of a few local backends.
// `npm start -- FOLDER [OPTION...]` serves a copy of them instead, with options for `plimsoll run`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { ManifestLoader } from '../cli/manifests/loader.ts';
import type { Manifest } from '../cli/manifests/manifest.ts';

const PLIMSOLL = join(import.meta.dirname, '../cli/main.ts');
const CONFIG = join(import.meta.dirname, '../examples/local/config.yaml');
const TOKEN = join(import.meta.dirname, '../examples/local/tokens/acme');
const SLOW_PATH = /^\/(reports|slow)/;
const SLOW_MS = 1000;

interface LogLine {
  readonly level?: string;
  readonly msg: string;
  readonly ports?: readonly number[];
  readonly adminPort?: number;
}

/** Answers with its own name. Requests beyond its slots wait inside it, as in a real pod. */
async function startBackend({
  object: { metadata, ports, endpoints },
  locate,
}: Manifest<'EndpointSlice'>): Promise<void> {
  const port = ports?.[0]?.port;
  const { slots = Infinity, 'work-ms': workMs = 0 } = metadata.labels ?? {};
  const jobs: (() => void)[] = [];
  const server = createServer(({ url = '' }, response) => {
    const finish = (): void => {
      response.end(`${metadata.name}\n`);
      jobs.splice(jobs.indexOf(job), 1);
      jobs[Number(slots) - 1]?.();
    };
    const job = (): void => void setTimeout(finish, SLOW_PATH.test(url) ? SLOW_MS : Number(workMs));
    if (jobs.push(job) <= Number(slots)) job();
  });
  try {
    await once(server.listen(port, endpoints?.[0]?.addresses[0]), 'listening');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    throw new Error(`port ${port} is taken, perhaps by another demo; stop that, or change ${locate(['ports'])}`);
  }
}

function tour(folder: string, { ports = [], adminPort }: LogLine, jar: string): string {
  const url = `http://127.0.0.1:${ports[0]}`;
  const atOnce = 'curl -s --no-progress-meter -Z --parallel-immediate';
  const timed = (tenant: string, count: number): string =>
    `-H 'x-tenant-id: ${tenant}' -o /dev/null -w '${tenant} %{time_total} s\\n' '${url}/checkout?n=[1-${count}]'`;
  return `
Plimsoll is serving ${folder} on ${url}. Try these in another terminal.

A weighted split: 30 requests in 100 reach the canary.
  curl -s '${url}/?n=[1-100]' | sort | uniq -c

A tenant hash: a tenant reaches the same pod every time.
  for t in acme globex initech acme globex initech; do curl -s -H "x-tenant-id: $t" ${url}/tenants | sed "s/^/$t /"; done

A sticky cookie: it keeps this client on one pod, even as its tenant changes.
  for t in acme globex initech hooli; do curl -s -b '${jar}' -c '${jar}' -H "x-tenant-id: $t" ${url}/orders; done

The circuit breaker: of five slow requests at once, two are served and three get 503.
  ${atOnce} -o /dev/null -w '%{http_code}\\n' '${url}/reports?n=[1-5]'

Adaptive: search-service-3 is twenty times slower than the others, and gets only a few requests.
  curl -s '${url}/search?n=[1-100]' | sort | uniq -c

Zones: catalog-service-1 is in the proxy's zone. It gets all of a light load, and of a heavy one what it can keep up with.
  curl -s '${url}/catalog?n=[1-30]' | sort | uniq -c
  ${atOnce} --parallel-max 12 '${url}/catalog?n=[1-300]' | sort | uniq -c

Overload: the first line shows the proxy the Service's usual speed. Then acme floods it and waits, while globex hardly does.
  curl -s '${url}/checkout?n=[1-50]' | uniq -c
  ${atOnce} --parallel-max 100 ${timed('acme', 900)} | tail -n 3 & sleep 3; curl -s ${timed('globex', 3)}; wait

A verified tenant: without a token, 401. With one, acme keeps its pod, and gets 429 after 60 requests in a minute.
  curl -s -o /dev/null -w '%{http_code}\\n' ${url}/billing
  curl -s -H '@${TOKEN}' '${url}/billing?n=[1-70]' | sort | uniq -c

The live page shows errors by cause and each pod's load as you try them, and explains any request:
  http://127.0.0.1:${adminPort}/

The config in force:
  curl -s http://127.0.0.1:${adminPort}/snapshots

Edits to ${folder} apply within a second. Press Ctrl-C to stop.`;
}

function parseLogLine(line: string): LogLine {
  return line.startsWith('{') ? (JSON.parse(line) as LogLine) : { msg: line };
}

async function demo([folder = 'examples', ...options]: readonly string[]): Promise<number> {
  const { manifests } = await new ManifestLoader([folder]).load();
  for (const manifest of manifests.values()) if (manifest.kind === 'EndpointSlice') await startBackend(manifest);

  const scratch = mkdtempSync(join(tmpdir(), 'plimsoll-'));
  process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
  const plimsoll = spawn(process.execPath, [PLIMSOLL, 'run', folder, '--config', CONFIG, ...options], {
    stdio: ['ignore', 'inherit', 'pipe'],
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => plimsoll.kill());

  createInterface(plimsoll.stderr).on('line', (text) => {
    const line = parseLogLine(text);
    if (line.msg === 'serving') console.log(tour(folder, line, join(scratch, 'jar')));
    else console.error(line.level ? `${line.level}: ${line.msg}` : line.msg);
  });
  const [code] = (await once(plimsoll, 'close')) as [number | null];
  // Ctrl-C reaches it from the terminal as well as from us, and a second signal ends it at once.
  return code ?? (plimsoll.killed ? 0 : 1);
}

try {
  process.exit(await demo(process.argv.slice(2)));
} catch (error) {
  console.error(`demo: ${(error as Error).message}`);
  process.exit(1);
}
