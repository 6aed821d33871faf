import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Contender } from '../contender.ts';

/** The command that runs HAProxy on one thread, with these sections after its defaults. */
export function haproxyCommand(folder: string, sections: string): string[] {
  const file = join(folder, 'haproxy.cfg');
  const preamble = `
global
  nbthread 1
  maxconn 6000
defaults
  mode http
  timeout connect 5s
  timeout client 10m
  timeout server 10m
`;
  writeFileSync(file, `${preamble}${sections}\n`);
  return ['haproxy', '-db', '-f', file];
}

export const haproxy: Contender = {
  name: 'HAProxy',
  tools: ['haproxy'],
  configure({ folder, port, endpoints }) {
    const servers = endpoints.addresses.map(
      (address, index) => `  server pod${index} ${address}:${endpoints.port} cookie pod${index}`,
    );
    return haproxyCommand(
      folder,
      `
frontend shop
  bind 127.0.0.1:${port}
  use_backend orders if { path_beg / }
backend orders
  cookie orders-session insert indirect nocache httponly maxlife 30m maxidle 10m
  balance hdr(x-tenant-id)
  hash-type consistent
  http-request return status 503 if { be_conn gt 200 }
  http-request set-header x-forwarded-for %[src]
  http-request set-header x-forwarded-proto http
  http-request set-header x-forwarded-host %[req.hdr(host)]
  http-reuse always
${servers.join('\n')}`,
    );
  },
};
