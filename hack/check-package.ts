// Installs Plimsoll into empty folders as its users do, and tries each copy on this Node and on Node 20.
// The tarball is made from the work tree; the git install sees only what is committed.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import manifest from '../package.json' with { type: 'json' };
import { freePort } from '../platform/testing/free-port.ts';
import { until } from '../platform/testing/until.ts';
import { HAS_DIRECT_SOCKETS } from '../proxy/transport/network.ts';
import { LocalServer } from './local-server.ts';
import { writeOrdersSite } from './orders-site.ts';
import { pathWith } from './tool.ts';

const ROOT = join(import.meta.dirname, '..');
const ONE_WORKER_NOTICE = /\bone worker\b/i;

function run(cwd: string, env: NodeJS.ProcessEnv, program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

function install(folder: string, env: NodeJS.ProcessEnv, source: string): void {
  mkdirSync(folder);
  run(folder, env, 'npm', 'install', '--prefix', '.', '--prefer-offline', '--no-audit', '--no-fund', source);
}

async function tryOut(folder: string, env: NodeJS.ProcessEnv): Promise<void> {
  const plimsoll = join(folder, 'node_modules/.bin/plimsoll');
  const node = run(folder, env, 'node', '--version');
  console.log(`Trying ${folder} on Node ${node}`);

  await using backend = createServer((_, response) => response.end('an order')).listen(0, '127.0.0.1');
  await once(backend, 'listening');
  const port = await freePort();
  const site = writeOrdersSite(folder, port, {
    addresses: ['127.0.0.1'],
    port: (backend.address() as AddressInfo).port,
  });

  assert.equal(run(folder, env, plimsoll, '--version'), manifest.version);
  assert.match(run(folder, env, plimsoll, 'check', ...site), /orders-lb-policy/);

  let exported = '';
  await using collector = createServer((request, response) => {
    void buffer(request).then((body) => response.end(() => (exported += body.toString('latin1'))));
  }).listen(0, '127.0.0.1');
  await once(collector, 'listening');
  const tracing = { endpoint: `http://127.0.0.1:${(collector.address() as AddressInfo).port}`, sample_ratio: 1 };
  const config = join(folder, 'config.json');
  writeFileSync(config, JSON.stringify({ dataplane: { config: { tracing } } }));

  const adminPort = await freePort();
  const options = ['--workers', '2', '--admin-port', `${adminPort}`, '--metrics-port', '0', '--config', config];
  await using proxy = await LocalServer.start(`http://127.0.0.1:${port}/`, [plimsoll, 'run', ...site, ...options], env);
  const response = await fetch(proxy.url);
  assert.equal(await response.text(), 'an order');
  assert.match(response.headers.get('set-cookie') ?? '', /^orders-session=/);
  const session = connect(proxy.url);
  assert.equal(await text(session.request()), 'an order');
  session.close();
  assert.equal((await fetch(`http://127.0.0.1:${adminPort}/page/main.js`)).status, 200);
  const hasKoffi = (): boolean => readFileSync(`/proc/${proxy.pid}/maps`, 'utf8').includes('koffi.node');
  if (HAS_DIRECT_SOCKETS) assert.ok(hasKoffi(), 'it does not use direct sockets');
  await until(() => exported.includes('plimsoll.chosen_by'));
  assert.equal(ONE_WORKER_NOTICE.test(proxy.output), node.startsWith('v20.'), proxy.output);
}

using scratch = mkdtempDisposableSync(join(tmpdir(), 'plimsoll-package-'));
const current = process.env;
const node20 = { ...process.env, PATH: pathWith('node20') };

run(ROOT, current, 'npm', 'pack', '--pack-destination', scratch.path);
const tarball = join(scratch.path, `${manifest.name}-${manifest.version}.tgz`);

// A git install builds the package on the user's Node, so the older one is the harder case.
for (const [name, source] of Object.entries({ tarball, git: `git+${pathToFileURL(ROOT).href}` })) {
  const folder = join(scratch.path, name);
  install(folder, node20, source);
  await tryOut(folder, current);
  await tryOut(folder, node20);
}
console.log('Both installs work.');
