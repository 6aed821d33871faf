import type { Registry } from '@prometheus-io/client';
import express, { type Express } from 'express';

export function createHealthApp(isReady: () => boolean, metrics: Registry): Express {
  return express()
    .get('/healthz', (_request, response) => void response.sendStatus(200))
    .get('/readyz', (_request, response) => void response.sendStatus(isReady() ? 200 : 503))
    .get(
      '/metrics',
      async (_request, response) => void response.type(metrics.contentType).send(await metrics.metrics()),
    );
}
