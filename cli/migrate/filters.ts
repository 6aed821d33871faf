import type { IHTTPRouteFilter } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import type { RouteFilterSpec } from '../../crds/routefilter.generated.ts';
import { OWN_GROUP } from '../../operator/translate/resources.ts';
import type { Context } from './context.ts';
import { problemsWith } from './output.ts';
import type { Verdict } from './report.ts';
import type { Source } from './source.ts';

/** A filter of Gateway API's, or a RouteFilter that is printed if a rule uses it. */
export type Filter = IHTTPRouteFilter | { readonly suffix: string; readonly spec: RouteFilterSpec };

export const CLOSED = { suffix: 'closed', spec: { clientAddresses: { deny: ['0.0.0.0/0', '::/0'] } } };

/** Whether it decides who may send a request, or how often. */
export function isGuard(filter: Filter): boolean {
  const spec = 'spec' in filter ? filter.spec : {};
  return Boolean(
    spec.clientAddresses ?? spec.basicAuth ?? spec.externalAuth ?? spec.rateLimit ?? spec.concurrencyLimit,
  );
}

/** The filter, unless `check` would refuse it. Then the annotation gets the verdict `otherwise`. */
export function checked(source: Source, annotation: string, otherwise: Verdict, filter: Filter): Filter[] {
  const problems =
    'spec' in filter
      ? problemsWith('RouteFilter', filter.spec)
      : problemsWith('HTTPRoute', { rules: [{ filters: [filter] }] });
  if (problems === undefined) return [filter];
  source.mark(annotation, otherwise, `Its filter would be refused: ${problems}.`);
  return [];
}

export function printFilter({ output }: Context, { ingress }: Source, filter: Filter): IHTTPRouteFilter {
  if (!('spec' in filter)) return filter;
  const wish = { namespace: ingress.namespace, name: `${ingress.name}-${filter.suffix}` };
  const name = output.add('RouteFilter', wish, filter.spec, ingress.title);
  return { type: 'ExtensionRef', extensionRef: { group: OWN_GROUP, kind: 'RouteFilter', name } };
}
