import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathWith } from '../../../hack/tool.ts';
import { freePort } from '../../../platform/testing/free-port.ts';
import { until } from '../../../platform/testing/until.ts';

const valueOf = ({ intValue, ...other }) => (intValue === undefined ? Object.values(other)[0] : Number(intValue));
const flat = (attributes = []) => Object.fromEntries(attributes.map(({ key, value }) => [key, valueOf(value)]));
const ms = (nanoseconds) => Number(BigInt(nanoseconds) / 1000n) / 1000;

function spansOf({ resource, scopeSpans }) {
  return scopeSpans
    .flatMap(({ spans }) => spans)
    .map((span) => ({
      ...span,
      kind: { 2: 'server', 3: 'client' }[span.kind],
      start: ms(span.startTimeUnixNano),
      end: ms(span.endTimeUnixNano),
      isError: span.status.code === 2,
      attributes: flat(span.attributes),
      resource: flat(resource.attributes),
    }));
}

/** A real OpenTelemetry Collector. */
export async function startCollector() {
  const folder = mkdtempSync(join(tmpdir(), 'plimsoll-collector-'));
  const file = join(folder, 'spans.json');
  const env = { PATH: pathWith('otel-collector') };
  const address = `127.0.0.1:${await freePort()}`;
  const child = spawn('otel-collector', [address, file], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  await Promise.race([once(child.stdout, 'data'), exited.then(() => Promise.reject(new Error('it did not start')))]);
  const written = () => readFileSync(file, 'utf8');
  const spans = () =>
    written()
      .split('\n')
      .slice(0, -1)
      .flatMap((line) => JSON.parse(line).resourceSpans.flatMap(spansOf));
  let seen = 0;
  return {
    endpoint: `http://${address}`,
    written,
    /** Waits for at least `count` spans that no earlier call returned, and returns all that are new. */
    async next(count) {
      const fresh = await until(() => spans().length >= seen + count && spans().slice(seen));
      seen += fresh.length;
      return fresh;
    },
    async stop() {
      child.kill('SIGKILL');
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}
