import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Contender } from '../contender.ts';

export const traefik: Contender = {
  name: 'Traefik',
  tools: ['traefik'],
  configure({ folder, port, endpoints }) {
    const file = join(folder, 'routes.yaml');
    const loadBalancer = {
      servers: endpoints.addresses.map((address) => ({ url: `http://${address}:${endpoints.port}` })),
      sticky: { cookie: { name: 'orders-session', httpOnly: true, sameSite: 'lax' } },
      // Its only hash, `hrw`, turns the cookie off. A request with a session is not hashed anyway.
      strategy: 'wrr',
    };
    const http = {
      routers: { orders: { rule: 'PathPrefix(`/`)', middlewares: ['limit'], service: 'orders' } },
      middlewares: { limit: { inFlightReq: { amount: 200 } } },
      services: { orders: { loadBalancer } },
    };
    writeFileSync(file, stringify({ http }));
    return [
      'traefik',
      `--entryPoints.shop.address=127.0.0.1:${port}`,
      `--providers.file.filename=${file}`,
      '--global.checkNewVersion=false',
      '--global.sendAnonymousUsage=false',
    ];
  },
};
