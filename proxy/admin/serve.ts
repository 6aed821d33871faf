import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import type { Express } from 'express';

export interface Served {
  readonly port: number;
  close(): Promise<unknown>;
}

export async function serve(app: Express, purpose: string, port: number, host: string | undefined): Promise<Served> {
  // Importing `node:http` as a module would load Node's WebSocket client too, for 9 MB.
  const server = app.disable('x-powered-by').disable('etag').listen({ port, host });
  await once(server, 'listening').catch((error: Error) => {
    throw new Error(`cannot open the ${purpose} port ${port}: ${error.message}`, { cause: error });
  });
  return {
    port: (server.address() as AddressInfo).port,
    close: () => {
      server.close().closeAllConnections();
      return once(server, 'close');
    },
  };
}
