import { isDeepStrictEqual } from 'node:util';
import type { IParentReference } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/ParentReference';
import type { Route, Rule } from '../../snapshot/types.ts';
import { attach, findParent, type SectionMatch } from './attachment.ts';
import { combine, condition, Refusal, resolvedRefs, trueUnless } from './conditions.ts';
import { narrowHostnames } from './hostnames.ts';
import { joinKey, type Model } from './model.ts';
import { noteConditions, noteUnknownFields } from './notes.ts';
import { resolverOf } from './resolver.ts';
import { GATEWAY_GROUP, type Metadata, type Resource } from './resources.ts';
import type { Section } from './rows.ts';
import { clustersOf, routeFiltersOf, type CompiledRule, type Resolver } from './rule.ts';
import type { RouteProtocol } from './service.ts';
import { CONTROLLER_NAME, type Condition, type Kind } from './translation.ts';

interface RouteSpec {
  readonly parentRefs?: readonly IParentReference[];
  readonly hostnames?: readonly string[];
}

/** All that differs between route kinds. */
export interface RouteKind<Spec extends RouteSpec> {
  readonly kind: Kind;
  protocol(attachedTo: readonly Section[]): RouteProtocol;
  compileRules(spec: Spec, resolve: Resolver): CompiledRule[];
}

/** The part of a route's status that comes from its rules. It is the same for every parent. */
interface RulesStatus {
  readonly refusal?: Refusal;
  readonly conditions: readonly Condition[];
}

function statusOfRules(metadata: Metadata, rules: readonly CompiledRule[]): RulesStatus {
  const unresolved = combine(rules.flatMap((rule) => rule.unresolved));
  const conditions = [resolvedRefs(metadata, unresolved)];
  const dropped = rules.flatMap(({ rule, unsupported }, index) => {
    const why = combine(unsupported);
    if (!why) return [];
    // Gateway API prescribes the first two words.
    return [`Dropped Rule spec.rules[${index}]${rule ? ', whose requests get 500' : ''}: ${why.message}`];
  });
  if (dropped.length === 0) return { conditions };
  const refusal = new Refusal('UnsupportedValue', dropped.join(' '));
  if (dropped.length === rules.length) return { refusal, conditions };
  return { conditions: [...conditions, condition(metadata, 'PartiallyInvalid', true, refusal)] };
}

function describeMatches(matches: readonly SectionMatch[]): string {
  const names = matches.map(({ section }) => (section.served ? section.name : `${section.name} (not serving)`));
  return `Attached to listener${names.length > 1 ? 's' : ''} ${names.join(', ')}.`;
}

function attachmentOf({ section, hostnames: routeHostnames }: SectionMatch): Route['attachments'][number] {
  const hostnames = narrowHostnames(routeHostnames, section.hostname);
  return {
    listener: section.listener,
    hostnames,
    ...(!isDeepStrictEqual(hostnames, routeHostnames) && { routeHostnames }),
  };
}

function publish(
  model: Model,
  name: string,
  metadata: Metadata,
  rules: Rule[],
  gateway: string,
  served: SectionMatch[],
): void {
  const byListener = new Map(served.map((match) => [match.section.listener, match]));
  model.entries.routes.put(joinKey(gateway, name), {
    name,
    ...(metadata.creationTimestamp && { createdAt: metadata.creationTimestamp }),
    attachments: [...byListener.values()].map(attachmentOf),
    rules,
  });
  for (const cluster of rules.flatMap(clustersOf)) model.clusterRoutes.put(joinKey(gateway, cluster), name, true);
  for (const filter of rules.flatMap(routeFiltersOf)) model.filterRoutes.put(joinKey(gateway, filter), name, true);
}

export function translateRoute<Spec extends RouteSpec>(
  model: Model,
  routeKind: RouteKind<Spec>,
  key: string,
  { metadata, spec }: Resource<Spec>,
): void {
  const { kind } = routeKind;
  const route = { kind, ...metadata, hostnames: spec.hostnames };
  const links = (spec.parentRefs ?? []).flatMap((ref, index, refs) => {
    const repeated = refs.findIndex((other) => isDeepStrictEqual(other, ref)) < index;
    const parent = repeated ? undefined : findParent(model, route, ref);
    return parent ? [{ ref, index, gateway: parent.gateway, result: attach(model, route, parent, ref) }] : [];
  });
  if (links.length === 0) return;

  const name = `${kind}/${key}`;
  const attached = links.flatMap(({ gateway, result }) => (result instanceof Refusal ? [] : [{ gateway, result }]));
  const referrer = {
    ...route,
    snapshotName: name,
    gateways: attached.map(({ gateway }) => gateway),
    protocol: routeKind.protocol(attached.flatMap(({ result }) => result.map(({ section }) => section))),
  };
  const compiled = routeKind.compileRules(spec, resolverOf(model, referrer));
  const { refusal, conditions } = statusOfRules(metadata, compiled);
  const notes = [
    ...noteUnknownFields(spec, ['parentRefs', 'hostnames', 'rules']).map((note) => note.at('spec')),
    ...compiled.flatMap((rule, index) => rule.notes?.map((note) => note.at('spec', 'rules', index)) ?? []),
  ];
  const servedByGateway = new Map<string, SectionMatch[]>();

  const parents = links.map(({ ref, gateway, result }) => {
    const [detached, matches] = result instanceof Refusal ? [result, []] : [undefined, result];
    for (const match of matches) {
      if (!refusal) model.attachedRoutes.put(match.section.listener, name, true);
      if (match.section.served) servedByGateway.set(gateway, [...(servedByGateway.get(gateway) ?? []), match]);
    }
    return {
      parentRef: { group: GATEWAY_GROUP, kind: 'Gateway', ...ref },
      controllerName: CONTROLLER_NAME,
      conditions: [
        trueUnless(metadata, 'Accepted', detached ?? refusal, describeMatches(matches)),
        // Only an accepted route may be called partially invalid.
        ...conditions.filter(({ type }) => !detached || type !== 'PartiallyInvalid'),
        ...noteConditions(metadata, notes),
      ],
    };
  });
  model.report(kind, key, { parents }, [
    ...links.map(({ result, index }) =>
      result instanceof Refusal ? result.at('spec', 'parentRefs', index) : undefined,
    ),
    ...compiled.flatMap(({ unsupported, unresolved }, index) =>
      [...unsupported, ...unresolved].map((it) => it.at('spec', 'rules', index)),
    ),
    ...notes,
  ]);

  // Refused rules are published too, to answer 500: their requests must not fall through to a broader route.
  const rules = compiled
    .flatMap(({ rule }, index) => (rule ? [{ rule, index }] : []))
    .map(({ rule, index }, place) => (index === place ? rule : { ...rule, index }));
  if (rules.length === 0) return;
  for (const [gateway, served] of servedByGateway) publish(model, name, metadata, rules, gateway, served);
}
