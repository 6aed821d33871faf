import type { IHTTPHeaderFilter } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import { find, type Context } from '../context.ts';
import { checked, type Filter } from '../filters.ts';
import { booleanOf, type Source } from '../source.ts';
import { isUsable, type HeaderEdit } from './header-directives.ts';

const HSTS_SECONDS = 31_536_000;

export function requestHeader(source: Source, annotation: string, name: string): HeaderEdit[] {
  const value = source.text(annotation);
  if (value === undefined || (name === 'Host' && /^\$(http_)?host$/.test(value))) return [];
  const edit: HeaderEdit = { of: 'request', action: 'set', name, value };
  if (isUsable(edit)) return [edit];
  return source.mark(annotation, 'lost', `Only fixed text can be set as ${name}; write the value out.`) ?? [];
}

/** A missing header may be one that a backend trusts, or that protects a browser. */
function configMapEdits(context: Context, source: Source, name: string, of: HeaderEdit['of']): HeaderEdit[] {
  if (source.peek(name) === undefined) return [];
  const reference = source.reference(name);
  const configMap = reference && find(context, 'ConfigMap', reference);
  if (!configMap) return source.mark(name, 'closes', 'Its ConfigMap is not in these files; add it.') ?? [];
  const edits = Object.entries(configMap.data ?? {}).map(([header, value]): HeaderEdit => ({
    of,
    action: value ? 'set' : 'remove',
    name: header,
    value: value.trim(),
  }));
  if (edits.every(isUsable)) return edits;
  return source.mark(name, 'closes', 'Only fixed text can be set as a header; remove the variables.') ?? [];
}

export function hstsEdits(source: Source): HeaderEdit[] {
  const isOn = (key: string, usual: boolean): boolean => booleanOf(source.peek(`configmap/${key}`)) ?? usual;
  if (!isOn('hsts', true)) return [];
  const value = [
    `max-age=${/^\d+$/.exec(source.peek('configmap/hsts-max-age') ?? '')?.[0] ?? HSTS_SECONDS}`,
    ...(isOn('hsts-include-subdomains', true) ? ['includeSubDomains'] : []),
    ...(isOn('hsts-preload', false) ? ['preload'] : []),
  ].join('; ');
  return [{ of: 'response', action: 'set', name: 'Strict-Transport-Security', value }];
}

export function ownEdits(context: Context, source: Source, ofSnippet: readonly HeaderEdit[]): HeaderEdit[] {
  return [
    ...requestHeader(source, 'upstream-vhost', 'Host'),
    ...configMapEdits(context, source, 'configmap/proxy-set-headers', 'request'),
    ...configMapEdits(context, source, 'configmap/add-headers', 'response'),
    ...ofSnippet,
    ...configMapEdits(context, source, 'custom-headers', 'response'),
  ];
}

/** A modifier names a header once, so a later edit replaces an earlier one, and added values are joined. */
function modifierOf(edits: readonly HeaderEdit[]): IHTTPHeaderFilter {
  const latest = new Map<string, HeaderEdit>();
  for (const edit of edits) {
    const earlier = latest.get(edit.name.toLowerCase());
    const isJoined = earlier?.action === 'add' && edit.action === 'add';
    latest.set(edit.name.toLowerCase(), isJoined ? { ...edit, value: `${earlier.value}, ${edit.value}` } : edit);
  }
  const modifier: IHTTPHeaderFilter = {};
  for (const { action, name, value } of latest.values()) {
    if (action === 'remove') (modifier.remove ??= []).push(name);
    else (modifier[action] ??= []).push({ name, value });
  }
  return modifier;
}

export function headerFilters(source: Source, edits: readonly HeaderEdit[]): Filter[] {
  const [request, response] = [edits.filter(({ of }) => of === 'request'), edits.filter(({ of }) => of === 'response')];
  const filters: Filter[] = [];
  if (request.length > 0) filters.push({ type: 'RequestHeaderModifier', requestHeaderModifier: modifierOf(request) });
  if (response.length > 0)
    filters.push({ type: 'ResponseHeaderModifier', responseHeaderModifier: modifierOf(response) });
  const annotation = ['configuration-snippet', 'server-snippet'].find((name) => source.has(name)) ?? 'custom-headers';
  return filters.flatMap((filter) => checked(source, annotation, 'closes', filter));
}
