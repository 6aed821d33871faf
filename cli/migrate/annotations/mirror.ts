import type { Context } from '../context.ts';
import type { Filter } from '../filters.ts';
import { noteExternalName, resolvePort, serviceNamed } from '../services.ts';
import type { Source } from '../source.ts';

const NAME = 'mirror-target';

export function mirrorFilters(context: Context, source: Source): Filter[] {
  const target = source.text(NAME);
  if (target === undefined) return [];
  const [, hostname = '', port = 80] =
    /^http:\/\/([^/:$]+)(?::(\d{1,4}|[1-5]\d{4}))?\/?\$request_uri$/.exec(target) ?? [];
  const service = serviceNamed(context, hostname);
  const backend = service
    ? resolvePort(context, service, Number(port))
    : 'Only http://SERVICE.NAMESPACE.svc$request_uri is carried; write a RequestMirror to a Service.';
  if (typeof backend === 'string') return source.mark(NAME, 'lost', backend) ?? [];
  if (source.text('mirror-request-body') === 'off') {
    const text = 'A copy always has the body, so nothing is mirrored. Remove this if the mirror may see bodies.';
    for (const name of [NAME, 'mirror-request-body']) source.mark(name, 'lost', text);
    return [];
  }
  noteExternalName(context, backend, source, NAME);
  const reference = context.output.refer('HTTPRoute', source.ingress.namespace, 'Service', backend);
  return [{ type: 'RequestMirror', requestMirror: { backendRef: { ...reference, port: backend.port } } }];
}
