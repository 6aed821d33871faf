import { once } from 'node:events';
import { createServer } from 'node:net';

/**
 * Below the ports that the kernel gives to other sockets, so that one stays free until it is used. Above those that
 * `fetch` and browsers refuse, of which 10080 is the highest, and above the proxy's default ports.
 */
export const PORT_RANGE = { first: 20_000, count: 10_000 };

/** Starts at random, so that two processes are unlikely to try the same port at the same time. */
let turn = Math.floor(Math.random() * PORT_RANGE.count);

/** For a listener that cannot choose its port itself. Each call gives another port. */
export async function freePort(): Promise<number> {
  for (let tries = 0; tries < PORT_RANGE.count; tries++) {
    const port = PORT_RANGE.first + (turn++ % PORT_RANGE.count);
    const server = createServer().listen(port, '127.0.0.1');
    if (await once(server, 'listening').catch(() => false)) return once(server.close(), 'close').then(() => port);
  }
  throw new Error(`cannot listen on any port from ${PORT_RANGE.first}`);
}

export function freePorts(count: number): Promise<number[]> {
  return Promise.all(Array.from({ length: count }, freePort));
}
