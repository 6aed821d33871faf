import express, { type Express } from 'express';
import type { Snapshot } from '../../snapshot/types.ts';
import type { Answer } from '../explain/answer.ts';
import type { Question } from '../explain/question.ts';
import { explainRoutes } from './explain-routes.ts';
import { refuseForeign } from './local-only.ts';
import type { Overview, OverviewQuery } from './page/overview-types.ts';
import { pageRoutes } from './page/page-routes.ts';

export interface AdminSources {
  readonly snapshot: () => Promise<Snapshot>;
  readonly overview: (query: OverviewQuery) => Promise<Overview>;
  readonly explain: (question: Question) => Promise<Answer>;
}

export function createAdminApp({ snapshot, overview, explain }: AdminSources, boundTo: string): Express {
  return express()
    .disable('x-powered-by')
    .disable('etag')
    .set('json spaces', 2)
    .use(refuseForeign(boundTo), pageRoutes(overview), explainRoutes(explain))
    .get('/snapshots', async (_request, response) => void response.json(await snapshot()));
}
