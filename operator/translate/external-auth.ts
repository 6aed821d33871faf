// The settings that Gateway API's `ExternalAuth` filter and a RouteFilter's `externalAuth` share.
import type { ExternalAuthSpec } from '../../crds/validate-auth.ts';
import type { ExternalAuth } from '../../snapshot/types.ts';
import { Refusal } from './conditions.ts';
import type { Model } from './model.ts';
import type { Note } from './notes.ts';
import { resolveBackend, type ReferringRoute } from './service.ts';

/** Paths start inside `externalAuth`. */
export type ResolvedAuth = { readonly settings: ExternalAuth; readonly notes: readonly Note[] } | Refusal;

function lowered(names: readonly string[]): string[] {
  return [...new Set(names.map((name) => name.toLowerCase()))];
}

/** A request's path starts with a slash, so the prefix ends without one. */
function pathPrefixOf(path = ''): string {
  return `/${path}`.replace(/\/+/g, '/').replace(/\/$/, '');
}

export function resolveExternalAuth(
  model: Model,
  from: Omit<ReferringRoute, 'protocol'>,
  { protocol, backendRef, http, grpc, forwardBody }: ExternalAuthSpec,
): ResolvedAuth {
  const caller = { ...from, protocol: protocol === 'GRPC' ? 'gRPC' : 'HTTP', callsAuthService: true } as const;
  const backend = resolveBackend(model, caller, backendRef);
  if (backend instanceof Refusal) return backend.at('backendRef');
  const pathPrefix = pathPrefixOf(http?.path);
  const { allowedHeaders = [] } = http ?? grpc ?? {};
  const settings: ExternalAuth = {
    protocol: protocol === 'GRPC' ? 'GRPC' : 'HTTP',
    ...backend.target,
    ...(pathPrefix && { pathPrefix }),
    ...(allowedHeaders.length > 0 && { allowedHeaders: lowered(allowedHeaders) }),
    ...(http?.allowedResponseHeaders?.length && { allowedResponseHeaders: lowered(http.allowedResponseHeaders) }),
    ...(http?.forwardAuth && { forwardAuth: { method: 'GET', ...http.forwardAuth } }),
    ...(http?.signInUrl && { signInUrl: http.signInUrl }),
    ...(forwardBody?.maxSize && { forwardBodyBytes: forwardBody.maxSize }),
  };
  return { settings, notes: backend.notes.map((note) => note.at('backendRef')) };
}
