import express, { type Express } from 'express';
import type { Snapshot } from '../../snapshot/types.ts';

export function createAdminApp(snapshotInForce: () => Promise<Snapshot>): Express {
  return express()
    .set('json spaces', 2)
    .get('/snapshots', async (_request, response) => void response.json(await snapshotInForce()));
}
