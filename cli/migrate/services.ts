import type { IServicePort } from 'kubernetes-models/v1/ServicePort';
import type { Path } from '../../crds/validate.ts';
import { find, keyFor, type Context } from './context.ts';
import type { Target } from './hosts.ts';
import type { Named } from './output.ts';
import type { Source } from './source.ts';

export interface Backend extends Named {
  readonly port: number;
  /** Absent if the Service is not in the files. */
  readonly servicePort?: IServicePort;
  /** Of a Service that is printed. */
  readonly externalName?: string;
}

/** A string says why it cannot be used. */
export function resolvePort(context: Context, service: Named, port: string | number): Backend | string {
  const found = find(context, 'Service', service);
  const title = `Service ${keyFor(service)}`;
  const ports = (found?.spec?.ports ?? []).filter(({ protocol }) => protocol === 'TCP');
  // ingress-nginx takes a target port too.
  const servicePort =
    ports.find((it) => it.port === port || it.name === port) ?? ports.find((it) => it.targetPort === port);
  if (servicePort) return { ...service, port: servicePort.port, servicePort };
  if (found && (ports.length > 0 || found.spec?.type !== 'ExternalName' || typeof port === 'string'))
    return `${title} has no TCP port ${port}; correct the port.`;
  if (typeof port === 'string') return `${title} is not in these files, so its port ${port} has no number; add it.`;
  if (!found) context.report.note('Some Services are not in these files. Give them to `check`, which needs them.');
  return { ...service, port };
}

export function noteExternalName(context: Context, service: Backend, source: Source, at: string | Path): void {
  const spec = find(context, 'Service', service)?.spec;
  const externalName = service.externalName ?? (spec?.type === 'ExternalName' && spec.externalName);
  if (!externalName) return;
  source.mark(
    at,
    'lost',
    `It answers 500 until you add ${externalName} to the Helm value dataplane.config.external_names.`,
  );
}

/** Without a backend, a rule answers 500. */
export function backendOf(context: Context, { source, at, backend }: Target): Backend | undefined {
  if (!backend) return undefined;
  if (!backend.service) return source.mark(at, 'lost', 'Only a Service can be a backend, so the rule answers 500.');
  const { name, port } = backend.service;
  const resolved = resolvePort(context, { namespace: source.ingress.namespace, name }, port!.name || port!.number!);
  if (typeof resolved === 'string') return source.mark(at, 'lost', `${resolved} Until then the rule answers 500.`);
  noteExternalName(context, resolved, source, at);
  return resolved;
}

/** The Service that a hostname means to a pod in another namespace, such as the controller's. */
export function serviceNamed(context: Context, hostname: string): Named | undefined {
  const [, name, namespace, svc] =
    /^([a-z][-a-z0-9]*)\.([-a-z0-9]+)(\.svc(?:\.cluster\.local\.?)?)?$/.exec(hostname) ?? [];
  if (!name || !namespace) return undefined;
  return svc || find(context, 'Service', { namespace, name }) ? { namespace, name } : undefined;
}
