import express, { type Express } from 'express';
import type { ProxyMetrics } from './metrics.ts';

const PROMETHEUS_TEXT = 'text/plain; version=0.0.4; charset=utf-8';

export function createHealthApp(isReady: () => boolean, metrics: ProxyMetrics): Express {
  return express()
    .get('/healthz', (_request, response) => void response.sendStatus(200))
    .get('/readyz', (_request, response) => void response.sendStatus(isReady() ? 200 : 503))
    .get('/metrics', async (_request, response) => void response.type(PROMETHEUS_TEXT).send(await metrics.render()));
}
