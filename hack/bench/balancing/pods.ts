import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { Endpoints } from '../../orders-site.ts';
import { ENDPOINT_HEADER } from '../client.ts';

const WORKERS_PER_POD = 4;
const SERVICE_MS = 10;

export type Fault = 'slow' | 'failing' | undefined;

function servePod(address: string, faultNow: () => Fault): Server {
  const queue: ServerResponse[] = [];
  let busy = 0;
  const work = (): void => {
    while (busy < WORKERS_PER_POD && queue.length > 0) {
      const response = queue.shift()!;
      if (response.destroyed) continue;
      busy++;
      const finish = (): void => {
        busy--;
        response.end('ok');
        work();
      };
      setTimeout(finish, faultNow() === 'slow' ? 10 * SERVICE_MS : SERVICE_MS);
    }
  };
  return createServer({ keepAliveTimeout: 60_000 }, (_request, response) => {
    response.setHeader(ENDPOINT_HEADER, address);
    if (faultNow() === 'failing') return void response.writeHead(500).end();
    queue.push(response);
    work();
  });
}

/** Pods of limited capacity, which queue what they cannot start. Only the first ever has a fault. */
export class Pods implements Disposable {
  fault: Fault;
  readonly #servers: Server[] = [];

  async start({ addresses, port }: Endpoints): Promise<void> {
    for (const [index, address] of addresses.entries()) {
      const server = servePod(address, () => (index === 0 ? this.fault : undefined));
      this.#servers.push(server);
      await once(server.listen(port, address), 'listening');
    }
  }

  [Symbol.dispose](): void {
    for (const server of this.#servers) server.close().closeAllConnections();
  }
}
