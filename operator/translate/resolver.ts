import type { IBackendObjectReference } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/BackendObjectReference';
import type { ExternalAuthSpec } from '../../crds/validate-auth.ts';
import type { Refusal } from './conditions.ts';
import { resolveExternalAuth, type ResolvedAuth } from './external-auth.ts';
import type { Model } from './model.ts';
import { checkRouteFilter } from './route-filter.ts';
import { resolveBackend, type ReferringRoute, type ResolvedBackend } from './service.ts';
import type { ObjectKey } from './translation.ts';

/** Looks up what one route's rules refer to. */
export interface Resolver {
  backend(ref: IBackendObjectReference): ResolvedBackend | Refusal;
  externalAuth(spec: ExternalAuthSpec): ResolvedAuth;
  routeFilter(name: string): { readonly key: ObjectKey; readonly refusal?: Refusal };
}

export function resolverOf(model: Model, route: ReferringRoute): Resolver {
  return {
    backend: (ref) => resolveBackend(model, route, ref),
    externalAuth: (spec) => resolveExternalAuth(model, route, spec),
    routeFilter(name) {
      const key = `${route.namespace}/${name}`;
      return { key, refusal: checkRouteFilter(model, key) };
    },
  };
}
