import { join } from 'node:path';
import { promisify } from 'node:util';
import type { default as Express, Request, Router } from 'express';
import { HISTORY_MS } from '../../telemetry/recent/limits.ts';
import { ICON, MARKUP, WINDOWS } from './markup.ts';
import type { Overview, OverviewQuery } from './overview-types.ts';
import { DeltaWriter } from './delta-writer.ts';
import type { Reading } from './reading-types.ts';
import { STYLES } from './styles.ts';

/** With Trusted Types and no policy, the browser itself refuses to turn a string into markup. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

const HEADERS = {
  'content-security-policy': CONTENT_SECURITY_POLICY,
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

const queryOf = ({ url }: Request): URLSearchParams => new URL(url, 'http://localhost').searchParams;

/** A dashboard reads it through the API server, so it is worth compressing. */
export function reportRoutes(express: typeof Express, read: () => Promise<Reading>): Router {
  const writer = new DeltaWriter();
  return express.Router().get('/report', async (request, response) => {
    const query = queryOf(request);
    const delta = writer.write(await read(), {
      instance: query.get('instance') ?? '',
      serial: Number(query.get('serial')) || 0,
      steps: query.get('steps')?.split(',').map(Number) ?? [],
      maxBytes: Number(query.get('maxBytes')) || 0,
    });
    const json = JSON.stringify(delta);
    response.type('json');
    if (!request.acceptsEncodings('gzip')) return void response.send(json);
    const { gzip } = await import('node:zlib');
    response.set('content-encoding', 'gzip').send(await promisify(gzip)(json, { level: 1 }));
  });
}

/** The live page. Its headers also go on what later routes answer. */
export function pageRoutes(express: typeof Express, readOverview: (query: OverviewQuery) => Promise<Overview>): Router {
  return express
    .Router()
    .use((_request, response, next) => {
      response.set(HEADERS);
      next();
    })
    .get('/', (_request, response) => void response.type('html').send(MARKUP))
    .get('/page/styles.css', (_request, response) => void response.type('css').send(STYLES))
    .get('/page/icon.svg', (_request, response) => void response.type('svg').send(ICON))
    .use('/page', express.static(join(import.meta.dirname, 'browser')))
    .get('/overview', async (request, response) => {
      const query = queryOf(request);
      const seconds = Number(query.get('window') ?? HISTORY_MS / 1000);
      if (!WINDOWS.has(seconds))
        return void response.status(400).json({ error: `window must be one of ${[...WINDOWS.keys()].join(', ')}` });
      const page = query.get('page') ?? '0';
      if (!/^\d+$/.test(page)) return void response.status(400).json({ error: 'page must be a whole number' });
      const overview = await readOverview({
        filter: query.get('filter') ?? '',
        page: +page,
        open: query.getAll('open'),
        keep: query.getAll('keep'),
        windowMs: 1000 * seconds,
        reading: query.get('reading') ?? undefined,
        resumed: query.get('resumed') ?? undefined,
      });
      // Without the app's indentation, since the page asks for it every second.
      response.type('json').send(JSON.stringify(overview));
    });
}
