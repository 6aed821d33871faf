import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Contender } from '../contender.ts';

export const nginx: Contender = {
  name: 'nginx',
  tools: ['nginx'],
  configure({ folder, port, endpoints }) {
    const file = join(folder, 'nginx.conf');
    const temporary = ['client_body', 'proxy', 'fastcgi', 'scgi', 'uwsgi'].map((use) => `${use}_temp_path ${folder};`);
    const config = `
daemon off;
master_process off;
${process.getuid?.() === 0 ? 'user root;' : ''}
pid ${folder}/pid;
error_log stderr;
events { worker_connections 1000; }
http {
  ${temporary.join('\n  ')}
  access_log off;
  keepalive_requests 1000000000;
  limit_conn_zone $server_port zone=limit:1m;
  upstream orders {
    hash $http_x_tenant_id consistent;
    ${endpoints.addresses.map((address) => `server ${address}:${endpoints.port};`).join('\n    ')}
    sticky cookie orders-session httponly samesite=lax path=/;
    keepalive 200;
    keepalive_requests 1000000000;
  }
  server {
    listen 127.0.0.1:${port};
    location / {
      limit_conn limit 200;
      proxy_pass http://orders;
      proxy_set_header host $http_host;
      proxy_set_header x-forwarded-for $remote_addr;
      proxy_set_header x-forwarded-proto $scheme;
      proxy_set_header x-forwarded-host $http_host;
    }
  }
}
`;
    writeFileSync(file, config);
    return ['nginx', '-e', 'stderr', '-c', file];
  },
};
