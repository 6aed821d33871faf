import { join } from 'node:path';
import type { default as Express, Router } from 'express';
import { ICON, MARKUP } from './markup.ts';
import type { Overview, OverviewQuery } from './overview-types.ts';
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
      const query = new URL(request.url, 'http://localhost').searchParams;
      const page = query.get('page') ?? '0';
      if (!/^\d+$/.test(page)) return void response.status(400).json({ error: 'page must be a whole number' });
      const overview = await readOverview({
        filter: query.get('filter') ?? '',
        page: +page,
        open: query.getAll('open'),
      });
      // Without the app's indentation, since the page asks for it every second.
      response.type('json').send(JSON.stringify(overview));
    });
}
