// Remakes docs/live-page.png: the demo under load. It needs the demo's ports, so stop `npm start` first.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchBrowser } from './browser.ts';

const ROOT = join(import.meta.dirname, '..');
/** It fills most of the chart of the last minute. */
const LOAD_MS = 50_000;
const CLIENTS = { '/': 4, '/orders': 6, '/tenants': 4, '/reports': 2, '/slow': 13, '/search': 3, '/catalog': 24 };
/** The breaker of `/reports` admits two. */
const BURST_CLIENTS = 4;
/** It begins after light traffic, from which the adaptive limit learns the usual speed. */
const FLOOD_CLIENTS = 60;

async function client(url: string, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    // A few large tenants and many small ones, so that traffic differs from the ring.
    const tenant = `tenant-${Math.floor(1 / (Math.random() + 0.01))}`;
    await (await fetch(url, { headers: { 'x-tenant-id': tenant } })).arrayBuffer();
    await sleep(Math.random() * 60);
  }
}

async function photograph(gateway: string, admin: string): Promise<void> {
  await using browser = await launchBrowser();
  const page = await browser.newPage({ viewport: { width: 1360, height: 400 } });
  await page.goto(admin);
  await page.getByLabel('Time window').selectOption('60');
  const load = new AbortController();
  const clients = Object.entries(CLIENTS).flatMap(([path, count]) =>
    Array.from({ length: count }, () => client(gateway + path, load.signal)),
  );
  clients.push(client(`${gateway}/checkout`, load.signal));
  await sleep(LOAD_MS * 0.6);
  clients.push(...Array.from({ length: BURST_CLIENTS }, () => client(`${gateway}/reports`, load.signal)));
  await sleep(LOAD_MS * 0.3);
  clients.push(...Array.from({ length: FLOOD_CLIENTS }, () => client(`${gateway}/checkout`, load.signal)));
  for (const path of ['/billing', '/billing']) await (await fetch(gateway + path)).arrayBuffer();
  await sleep(LOAD_MS * 0.1);
  await page.getByText('Breaker full').first().waitFor();
  // It names this machine.
  await page.evaluate("document.querySelector('#replica').hidden = true");
  await page.screenshot({ path: join(ROOT, 'docs/live-page.png'), fullPage: true });
  load.abort();
  await Promise.all(clients);
}

const demo = spawn(process.execPath, ['hack/demo.ts', 'examples', '--admin-port', '0', '--metrics-port', '0'], {
  cwd: ROOT,
  stdio: ['ignore', 'pipe', 'inherit'],
});
const ended = once(demo, 'close');
try {
  let tour = '';
  for await (const line of createInterface(demo.stdout)) if ((tour += `${line}\n`).includes('Ctrl-C')) break;
  const [gateway, admin] = new Set(tour.match(/http:\/\/127\.0\.0\.1:\d+/g));
  if (!gateway || !admin) throw new Error('the demo did not start');
  await photograph(gateway, admin);
} finally {
  demo.kill();
  await ended;
}
