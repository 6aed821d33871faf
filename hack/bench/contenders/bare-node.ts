import { join } from 'node:path';
import type { Contender } from '../contender.ts';

/** For gRPC and TCP. It shows how much of the cost is Node's own. */
export const bareNode: Contender = {
  name: 'Bare Node',
  tools: [],
  configure: ({ protocol, port, endpoints }) => [
    process.execPath,
    // As a worker of Plimsoll has.
    '--max-semi-space-size=8',
    join(import.meta.dirname, '../bare-node.ts'),
    ...[protocol, port, endpoints.addresses[0], endpoints.port].map(String),
  ],
};
