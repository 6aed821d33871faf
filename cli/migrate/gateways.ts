// The Gateways that are printed, with a listener for each name that has a certificate or passes TLS through.
import type { IListener, IParentReference } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import { OWN_GROUP } from '../../operator/translate/resources.ts';
import { GATEWAY_CLASS_NAME } from '../../operator/translate/translation.ts';
import { keyFor, type Context } from './context.ts';
import { chunks, digest, shortened, type Named } from './output.ts';

/** Gateway API's bound, for a Gateway and for a ListenerSet. */
const MAX_LISTENERS = 64;
const FROM = 'ingress-nginx';
const allowedRoutes = { namespaces: { from: 'All' } } as const;
export const HTTP_LISTENER = 'http';

/** A name to serve on port 443. */
export interface Secured {
  /** Empty: every other name. */
  readonly hostname: string;
  /** Absent: TLS is passed through. */
  readonly secret?: Named;
  readonly clientCa?: Named;
}

export interface Attachment {
  readonly gateway: IParentReference;
  /** The Gateway or ListenerSet that has the listener, and the listener's name. */
  readonly holder: IParentReference;
  readonly sectionName: string;
}

export interface GatewaySettings {
  /** For `GatewayParameters`. */
  readonly config?: object;
  /** The certificate to show to backends. */
  readonly clientSecret?: Named;
  readonly annotations: Readonly<Record<string, string>>;
}

function listenerName({ hostname, secret }: Secured): string {
  const suffix = hostname.startsWith('*') ? hostname.replace('*', '.wildcard') : hostname && `-${hostname}`;
  return shortened(`${secret ? 'https' : 'tls'}${suffix}`);
}

function listenerOf(
  { output }: Context,
  kind: 'Gateway' | 'ListenerSet',
  namespace: string,
  secured: Secured,
): IListener {
  const { hostname, secret } = secured;
  const tls: IListener['tls'] = secret
    ? { certificateRefs: [output.refer(kind, namespace, 'Secret', secret)] }
    : { mode: 'Passthrough' };
  const protocol = secret ? 'HTTPS' : 'TLS';
  return { name: listenerName(secured), ...(hostname && { hostname }), port: 443, protocol, tls, allowedRoutes };
}

function settingsOf({ output }: Context, wish: Named, clientCa: Named | undefined, settings: GatewaySettings): object {
  const { config, clientSecret } = settings;
  const refer = (secret: Named): object => output.refer('Gateway', wish.namespace, 'Secret', secret);
  const caCertificateRefs = clientCa && [{ group: '', kind: 'Secret', ...refer(clientCa) }];
  const tls = {
    ...(caCertificateRefs && { frontend: { default: { validation: { caCertificateRefs } } } }),
    ...(clientSecret && { backend: { clientCertificateRef: refer(clientSecret) } }),
  };
  const name = config && output.add('GatewayParameters', wish, { config }, FROM);
  return {
    ...(name && { infrastructure: { parametersRef: { group: OWN_GROUP, kind: 'GatewayParameters', name } } }),
    ...((clientCa ?? clientSecret) && { tls }),
  };
}

/** Prints a Gateway, and ListenerSets for the listeners that it has no room for. Adds each name to `attachments`. */
function printGateway(
  context: Context,
  wish: Named,
  all: readonly Secured[],
  settings: GatewaySettings,
  attachments: Map<string, Attachment>,
): Named {
  const { namespace } = wish;
  const [own, rest] = [all.slice(0, MAX_LISTENERS - 1), all.slice(MAX_LISTENERS - 1)];
  const http = { name: HTTP_LISTENER, port: 80, protocol: 'HTTP', allowedRoutes };
  const spec = {
    gatewayClassName: GATEWAY_CLASS_NAME,
    ...settingsOf(context, wish, all[0]?.clientCa, settings),
    ...(rest.length > 0 && { allowedListeners: { namespaces: { from: 'Same' } } }),
    listeners: [http, ...own.map((secured) => listenerOf(context, 'Gateway', namespace, secured))],
  };
  const gateway = { name: context.output.add('Gateway', wish, spec, FROM, settings.annotations), namespace };
  const attach = (some: readonly Secured[], holder: IParentReference): void => {
    for (const it of some) attachments.set(it.hostname, { gateway, holder, sectionName: listenerName(it) });
  };
  attach(own, gateway);
  for (const [index, some] of chunks(rest, MAX_LISTENERS).entries()) {
    const listeners = some.map((secured) => listenerOf(context, 'ListenerSet', namespace, secured));
    const set = { namespace, name: `${gateway.name}-${index + 1}` };
    const name = context.output.add('ListenerSet', set, { parentRef: { name: gateway.name }, listeners }, FROM);
    attach(some, { kind: 'ListenerSet', name, namespace });
  }
  return gateway;
}

/** Client certificates are asked for on a whole port, so each CA needs a Gateway, unless all names share it. */
export function printGateways(
  context: Context,
  wish: Named,
  byClientCa: ReadonlyMap<string, readonly Secured[]>,
  settings: GatewaySettings,
): { readonly main: Named; readonly attachments: ReadonlyMap<string, Attachment> } {
  const attachments = new Map<string, Attachment>();
  const mainKey = byClientCa.size === 1 ? [...byClientCa.keys()][0]! : '';
  const main = printGateway(context, wish, byClientCa.get(mainKey) ?? [], settings, attachments);
  for (const [key, some] of byClientCa) {
    if (key === mainKey) continue;
    const name = `${wish.name}-mtls-${digest(key)}`;
    const gateway = printGateway(context, { ...wish, name }, some, settings, attachments);
    const hostnames = some.map(({ hostname }) => hostname).join(', ');
    context.report.note(
      `Gateway ${keyFor(gateway)} checks client certificates, and has its own address, for ${hostnames}.`,
    );
  }
  return { main, attachments };
}
