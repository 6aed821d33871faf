import express, { type Express } from 'express';
import { explainRoutes } from '../../proxy/admin/explain-routes.ts';
import { refuseForeign } from '../../proxy/admin/local-only.ts';
import type { Overview } from '../../proxy/admin/page/overview-types.ts';
import { Overviews } from '../../proxy/admin/page/overviews.ts';
import { pageRoutes } from '../../proxy/admin/page/page-routes.ts';
import type { Report } from '../../proxy/admin/page/report-types.ts';
import { verdictOf } from '../../proxy/admin/page/trouble.ts';
import type { Answer } from '../../proxy/explain/answer.ts';
import { BadQuestion, type Asked } from '../../proxy/explain/question.ts';
import { explainFromReplicas } from '../explain/from-replicas.ts';
import { isServing } from '../replicas/pods.ts';
import type { GatewayReading, GatewayReadings } from './gateway-readings.ts';
import type { ReplicaSet } from './replica-set.ts';

async function explain(asked: Asked, replicas: ReplicaSet): Promise<Answer> {
  const serving = replicas.list().filter(({ pod }) => pod && isServing(pod));
  if (serving.length === 0) return { status: 500, error: 'no proxy pod is ready' };
  const ports = serving.map((replica) => {
    const obstacle = replica.obstacle(performance.now());
    return [replica.name, obstacle?.state === 'unreachable' ? new Error(obstacle.reason) : replica.admin] as const;
  });
  return explainFromReplicas(asked, new Map(ports)).then(
    (explanation) => ({ explanation }),
    (error: Error) => ({ status: error instanceof BadQuestion ? 400 : 500, error: error.message }),
  );
}

/** The replicas that are missing may be those that fail, so such a sum is never good news. */
function withReplicas({ replicas, isDown }: GatewayReading, report: Report): Partial<Overview> {
  if (replicas.gaps.length === 0) return { replicas };
  const { text, tone } = verdictOf(report);
  return {
    replicas,
    verdict: { text: `${text}, as far as is known`, tone: isDown || tone === 'bad' ? 'bad' : 'warn' },
  };
}

/** The admin port's page and `explain`, for all replicas together. */
export function dashboardApp(replicas: ReplicaSet, readings: GatewayReadings, boundTo: string): Express {
  const overviews = new Overviews((windowMs) => readings.read(windowMs), withReplicas);
  return express()
    .disable('x-powered-by')
    .disable('etag')
    .use(
      refuseForeign(boundTo),
      pageRoutes(express, (query) => overviews.read(query)),
      explainRoutes(express, (_question, asked) => explain(asked, replicas)),
    );
}
