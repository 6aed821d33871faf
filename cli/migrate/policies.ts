// A Service has one BackendLBPolicy, and a port one BackendTLSPolicy, however many Ingresses lead to it.
import { parseAppProtocol } from '../../operator/translate/app-protocol.ts';
import type { BackendTls } from './annotations/backend-protocol.ts';
import type { Session, Strategy } from './annotations/balancing.ts';
import { groupBy, keyFor, type Context } from './context.ts';
import type { Target } from './hosts.ts';
import { isMigrated } from './output.ts';
import type { Backend } from './services.ts';

/** What one path wants of its Service. */
export interface Use extends Target {
  readonly service: Backend;
  readonly session?: Session;
  readonly strategy?: Strategy;
  /** It shares a rule with another Service by weight. */
  readonly isWeighted: boolean;
  readonly isPassedThrough?: boolean;
  readonly tls?: BackendTls;
}

/** The policies in the files that `migrate` did not print, by kind and Service. */
function existingPolicies({ manifests }: Context): Map<string, string> {
  const policies = new Map<string, string>();
  for (const [title, manifest] of manifests) {
    if ((manifest.kind !== 'BackendLBPolicy' && manifest.kind !== 'BackendTLSPolicy') || isMigrated(manifest)) continue;
    const { metadata, spec } = manifest.object;
    for (const { name } of spec.targetRefs) policies.set(`${manifest.kind} ${metadata.namespace}/${name}`, title);
  }
  return policies;
}

function annotationFor({ source, at, session }: Use): Use['at'] | string {
  const names = session ? ['affinity'] : ['upstream-hash-by', 'load-balance'];
  return names.find((name) => source.names().includes(name)) ?? at;
}

function printBalancing({ output }: Context, uses: readonly Use[], existing: string | undefined): void {
  const wishOf = ({ session, strategy }: Use): string => JSON.stringify([session, strategy]);
  const winner = uses.find(({ session, strategy }) => session ?? strategy);
  if (!winner) return;
  const { service, session, strategy, source } = winner;
  for (const use of uses) {
    const [title, wantsOne] = [`Service ${keyFor(service)}`, use.session ?? use.strategy];
    if (existing) {
      if (wantsOne) use.source.mark(annotationFor(use), 'lost', `${title} already has ${existing}; add this to it.`);
    } else if (wishOf(use) !== wishOf(winner)) {
      const text = `${title} has one policy, so this gets the sessions and balancing of ${source.ingress.title}.`;
      if (wantsOne) use.source.mark(annotationFor(use), 'lost', `${text} Make the two agree, or use a second Service.`);
      else use.source.mark(use.at, 'differs', text);
    }
  }
  if (existing) return;
  const isWeighted = strategy?.consistentHash && uses.some((use) => use.isWeighted);
  if (isWeighted) source.mark('upstream-hash-by', 'differs', "The canary's weight splits keys, not requests.");
  const loadBalancing = isWeighted
    ? { ...strategy, consistentHash: { ...strategy.consistentHash, weighted: true } }
    : strategy;
  const spec = {
    targetRefs: [{ group: '', kind: 'Service', name: service.name }],
    ...(session && { session_persistence: session }),
    ...(loadBalancing && { loadBalancing }),
  };
  output.add('BackendLBPolicy', service, spec, source.ingress.title);
}

/** `uses` are those of one port, or of a whole Service if its ports have no known names. */
function printTls({ output }: Context, uses: readonly Use[], existing: string | undefined): void {
  // One that verifies the backend goes first, so that no check is lost.
  const winner = uses.find(({ tls }) => tls?.validation.caCertificateRefs) ?? uses.find(({ tls }) => tls);
  const { service, source } = winner ?? uses[0]!;
  const { name: sectionName, appProtocol } = service.servicePort ?? {};
  const { speaks, tls: needsTls } = parseAppProtocol(appProtocol);
  for (const use of uses) {
    if (speaks === 'other' || (needsTls && !winner && !existing)) {
      const text = `nginx ignores the port's appProtocol, ${appProtocol}, but with it the rule answers 500; correct it.`;
      use.source.mark(use.at, 'lost', text);
    } else if (existing) {
      if (use.tls) use.source.mark('backend-protocol', 'differs', `${existing} applies.`);
    } else if (JSON.stringify(use.tls) !== JSON.stringify(winner?.tls)) {
      const text = `Service ${keyFor(service)} gets the TLS settings of ${source.ingress.title}. Make the two agree, or add the Service if they use different ports.`;
      use.source.mark(use.at, 'lost', text);
    }
  }
  if (!winner || existing) return;
  const targetRefs = [{ group: '', kind: 'Service', name: service.name, ...(sectionName && { sectionName }) }];
  const wish = { ...service, name: sectionName ? `${service.name}-${sectionName}` : service.name };
  output.add('BackendTLSPolicy', wish, { targetRefs, ...winner.tls }, source.ingress.title);
}

/** `uses` are in order of precedence. */
export function printPolicies(context: Context, uses: readonly Use[]): void {
  const existing = existingPolicies(context);
  for (const [key, ofService] of groupBy(uses, ({ service }) => keyFor(service))) {
    printBalancing(context, ofService, existing.get(`BackendLBPolicy ${key}`));
    const inHttp = ofService.filter(({ isPassedThrough }) => !isPassedThrough);
    for (const ofPort of groupBy(inHttp, ({ service }) => service.servicePort?.name ?? '').values())
      printTls(context, ofPort, existing.get(`BackendTLSPolicy ${key}`));
  }
}
