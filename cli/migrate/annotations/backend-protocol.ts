import type { IBackendTLSPolicySpec } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import { find, type Context } from '../context.ts';
import type { Host } from '../hosts.ts';
import { isHostname } from '../ingress.ts';
import type { Named } from '../output.ts';
import type { Backend } from '../services.ts';
import type { Source } from '../source.ts';

const NAME = 'backend-protocol';

export type BackendTls = Omit<IBackendTLSPolicySpec, 'targetRefs'>;

export function protocolOf(source: Source): { readonly isGrpc: boolean; readonly isTls: boolean } {
  const name = source.text(NAME)?.toUpperCase() ?? 'HTTP';
  if (!/^(HTTP|GRPC)S?$/.test(name)) {
    source.mark(NAME, 'lost', 'Only HTTP, HTTPS, GRPC and GRPCS are spoken, so it gets HTTP; serve one of those.');
  }
  return { isGrpc: /^GRPCS?$/.test(name), isTls: name === 'HTTPS' || name === 'GRPCS' };
}

/** The Secret with the certificate that nginx shows to backends. */
export function clientSecretOf(context: Context, source: Source): Named | undefined {
  const secret = source.reference('proxy-ssl-secret');
  const found = secret && find(context, 'Secret', secret);
  return found && !found.data?.['tls.key'] ? undefined : secret;
}

/**
 * A check that is asked for and cannot be carried closes the rules. The first Ingress of a host that has a CA gives its
 * settings to those that have none.
 */
export function backendTlsOf(host: Host, own: Source, backend: Backend): BackendTls {
  const source = [own, ...host.sources].find((it) => it.peek('proxy-ssl-secret')) ?? own;
  const written = source.text('proxy-ssl-name');
  const hostname = written && isHostname(written) && !written.includes('*') ? written : undefined;
  const verify = source.text('proxy-ssl-verify') ?? 'off';
  source.text('proxy-ssl-server-name');
  source.text('proxy-ssl-verify-depth');
  if (written && !hostname) source.mark('proxy-ssl-name', 'lost', 'It must be a fixed hostname; write it out.');
  if (verify !== 'off') {
    const secret = source.reference('proxy-ssl-secret');
    if (verify === 'on' && hostname && secret?.namespace === backend.namespace)
      return { validation: { hostname, caCertificateRefs: [{ group: '', kind: 'Secret', name: secret.name }] } };
    const text = "It must be `on`, with a proxy-ssl-name, and a proxy-ssl-secret in the Service's namespace.";
    own.mark('proxy-ssl-verify', 'closes', text);
  }
  own.mark(NAME, 'carried', "As in nginx, the backend's certificate is not verified.");
  return {
    validation: { hostname: hostname ?? `${backend.name}.${backend.namespace}.svc`, wellKnownCACertificates: 'System' },
    options: { 'plimsoll.dev/insecure-skip-verify': 'true' },
  };
}
