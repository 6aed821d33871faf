import type Express from 'express';
import { lazyPackage } from '../../platform/lazy-package.ts';
import type { Snapshot } from '../../snapshot/types.ts';
import type { Answer } from '../explain/answer.ts';
import type { Question } from '../explain/question.ts';
import { explainRoutes } from './explain-routes.ts';
import { refuseForeign } from './local-only.ts';
import { Overviews } from './page/overviews.ts';
import { pageRoutes, reportRoutes } from './page/page-routes.ts';
import type { Reading } from './page/reading-types.ts';

const loadExpress = lazyPackage<typeof Express>('express', import.meta.url);

export interface AdminSources {
  readonly snapshot: () => Promise<Snapshot>;
  readonly reading: () => Promise<Reading>;
  readonly explain: (question: Question) => Promise<Answer>;
}

/** Called at the admin port's first request. Most replicas never get one, and express takes 10 MB. */
export async function loadAdminApp(
  { snapshot, reading, explain }: AdminSources,
  boundTo: string,
): Promise<Express.Express> {
  const express = await loadExpress();
  const overviews = new Overviews(reading);
  const page = pageRoutes(express, (query) => overviews.read(query));
  return express()
    .disable('x-powered-by')
    .disable('etag')
    .set('json spaces', 2)
    .use(refuseForeign(boundTo), page, reportRoutes(express, reading), explainRoutes(express, explain))
    .get('/snapshots', async (_request, response) => void response.json(await snapshot()));
}
