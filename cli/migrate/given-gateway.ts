// With --gateway, nothing of the Gateway is printed. If it is in the files, this says what it lacks.
import type { IListener } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import { hostnamesOverlap } from '../../operator/translate/hostnames.ts';
import { find, keyFor, type Context } from './context.ts';
import type { Named } from './output.ts';
import type { Site } from './sites.ts';

function takes({ hostname, allowedRoutes }: IListener, gateway: Named, name: string, namespace: string): boolean {
  const isAllowed = (allowedRoutes?.namespaces?.from ?? 'Same') !== 'Same' || namespace === gateway.namespace;
  return isAllowed && hostnamesOverlap(hostname, name || undefined);
}

export function checkGivenGateway(context: Context, gateway: Named, { host, certificate, passthrough }: Site): void {
  const title = `Gateway ${keyFor(gateway)}`;
  const listeners = find(context, 'Gateway', gateway)?.spec.listeners;
  if (!listeners) {
    context.report.note(
      `${title} is not in these files. It must have listeners and certificates for these hosts, and allow routes from their namespaces.`,
    );
    return;
  }
  for (const source of host.sources) {
    const { namespace } = source.ingress;
    const open = listeners.filter((listener) => takes(listener, gateway, host.name, namespace));
    const lacks = (protocol: RegExp): boolean => !open.some((listener) => protocol.test(listener.protocol));
    const text = (what: string): string =>
      `${title} has no ${what} for ${host.name || 'any host'} that allows routes from ${namespace}; add one.`;
    if (passthrough?.source === source) {
      if (lacks(/^TLS$/)) source.mark('ssl-passthrough', 'lost', text('TLS listener'));
    } else if (lacks(/^HTTPS?$/)) source.mark(['spec', 'rules'], 'lost', text('listener'));
    else if (certificate?.source === source && lacks(/^HTTPS$/))
      source.mark(['spec', 'tls'], 'lost', text('HTTPS listener'));
  }
}
