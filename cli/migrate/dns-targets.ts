// ExternalDNS reads its `target` on a Gateway, for all of that Gateway's hosts. So each target needs a Gateway.
import { DNS_TARGET } from './annotations/other.ts';
import { groupBy, type Context } from './context.ts';
import type { Site } from './sites.ts';

function targetOf({ options }: Context, { host }: Site): string {
  const [target = '', ...others] = new Set(host.sources.map((source) => source.peek(DNS_TARGET) ?? ''));
  if (others.length === 0 && !options.gateway) return target;
  const text = options.gateway
    ? 'ExternalDNS reads it on the Gateway, for all its hosts. Set it there.'
    : `The Ingresses of ${host.name} differ in it; give them all the same.`;
  for (const source of host.sources) if (source.peek(DNS_TARGET)) source.mark(DNS_TARGET, 'lost', text);
  return '';
}

/** The empty target is none. */
export function byDnsTarget(context: Context, sites: readonly Site[]): Map<string, Site[]> {
  const groups = groupBy(sites, (site) => targetOf(context, site));
  if (groups.size < 2) return groups;
  // On another Gateway, a wildcard would take a host's requests without that host's guards.
  if (sites.some(({ host }) => [host.name, ...host.aliases].some((name) => /^(\*|$)/.test(name)))) {
    const text = 'Beside a wildcard host or rules without a host, all hosts share one Gateway. Set one target there.';
    for (const source of sites.flatMap(({ host }) => host.sources)) source.mark(DNS_TARGET, 'lost', text);
    return new Map([['', [...sites]]]);
  }
  for (const [target, some] of groups) {
    const text = `The hosts with this target get a Gateway of their own, which has it. DNS moves when ${target} leads there.`;
    for (const source of target ? some.flatMap(({ host }) => host.sources) : [])
      source.mark(DNS_TARGET, 'differs', text);
  }
  return groups;
}
