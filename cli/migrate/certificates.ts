// Which certificate ingress-nginx serves for each name.
import { X509Certificate } from 'node:crypto';
import { unlessThrown } from '../../operator/translate/certificates.ts';
import { find, type Context } from './context.ts';
import type { Host } from './hosts.ts';
import type { Named } from './output.ts';
import type { Source } from './source.ts';

export interface Certificate {
  readonly source: Source;
  /** Absent: the controller's default certificate. */
  readonly secret?: Named;
}

export function wildcardOf(hostname: string): string {
  return hostname.replace(/^[^.]+/, '*');
}

/** `undefined`: the files do not say. */
function isValidFor(context: Context, secret: Named, hostname: string): boolean | undefined {
  const pem = Buffer.from(find(context, 'Secret', secret)?.data?.['tls.crt'] ?? '', 'base64');
  const certificate = pem.length > 0 ? unlessThrown(() => new X509Certificate(pem)) : undefined;
  return certificate && certificate.checkHost(hostname.replace('*', 'any')) !== undefined;
}

/** The entry of `spec.tls` that lists the name, or else one whose certificate is, or may be, valid for it. */
export function certificateIn(context: Context, source: Source, hostname: string): Certificate {
  const { namespace, spec } = source.ingress;
  const entries = (spec.tls ?? []).map(({ hosts = [], secretName: name }) => ({
    hosts,
    secret: name ? { namespace, name } : undefined,
  }));
  const listed = entries.find(({ hosts }) => hosts.includes(hostname));
  if (listed) return { source, secret: listed.secret };
  const verdicts = entries.map(
    ({ secret }) => secret !== undefined && (!hostname || isValidFor(context, secret, hostname)),
  );
  const sure = entries.find(({ hosts }, index) => verdicts[index] ?? hosts.includes(wildcardOf(hostname)));
  const guess = entries[verdicts.indexOf(undefined)];
  if (!sure && guess) {
    const text = `It does not list ${hostname}, which gets the certificate of Secret ${guess.secret!.name} all the same.`;
    source.mark(['spec', 'tls'], 'differs', text);
  }
  return { source, secret: (sure ?? guess)?.secret };
}

/** The first Ingress of the host that has `spec.tls` decides, for all of them. */
export function certificateOf(context: Context, { name, sources }: Host): Certificate | undefined {
  const source = sources.find(({ ingress }) => ingress.spec.tls?.length);
  return source && certificateIn(context, source, name);
}
