import type {
  IHTTPHeader,
  IHTTPHeaderFilter,
  IHTTPPathModifier,
  IHTTPRequestMirrorFilter,
  IHTTPRouteFilter,
  ILocalObjectReference,
} from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import { checkExternalAuth, type ExternalAuthSpec } from '../../crds/validate-auth.ts';
import { describeProblems } from '../../crds/validate.ts';
import { TOKEN, ValidationResult } from '../../crds/validation.ts';
import { FRAMING_HEADERS, HOP_BY_HOP } from '../../platform/http-syntax.ts';
import type { Filter, Header, HeaderFilter, PathChange } from '../../snapshot/filters.ts';
import type { Match } from '../../snapshot/types.ts';
import { qualifiedKind, Refusal } from './conditions.ts';
import { ignored, unknownFields, type Note } from './notes.ts';
import { firstByName } from './patterns.ts';
import type { Resolver } from './resolver.ts';
import { OWN_GROUP } from './resources.ts';

export interface FilterContext {
  readonly matches: readonly Match[];
  readonly resolve: Resolver;
}

/** With `unresolved` alone, the filter is dropped and its rule still serves. */
interface CompiledFilter {
  readonly filter?: Filter;
  readonly unsupported?: Refusal;
  readonly unresolved?: Refusal;
  /** It is a guard, so the requests that it would see get 500. */
  readonly closes?: true;
  readonly notes?: readonly Note[];
}

export interface CompiledFilters {
  readonly filters: readonly Filter[];
  readonly unsupported: readonly Refusal[];
  readonly unresolved: readonly Refusal[];
  readonly notes: readonly Note[];
  readonly isClosed: boolean;
}

const AUTHORITY = /^[-\w.:[\]]+$/;

/** These frame a message or describe one hop, so only the proxy writes them. A filter's edit of one is ignored. */
const RESERVED_HEADERS = new Set([...FRAMING_HEADERS, ...HOP_BY_HOP, 'expect']);

const EXTERNAL_AUTH_FIELDS = ['protocol', 'backendRef', 'http', 'grpc', 'forwardBody'];

/** An unknown filter often authenticates the route, so no message may advise just removing it. */
const REPLACE_FILTER =
  'If it protects the backend, anyone can reach the backend without it. First move its work to a RouteFilter, to the ' +
  'backend, or to a proxy in front of the backend.';

function refuse(message: string): CompiledFilter {
  return { unsupported: new Refusal('UnsupportedValue', message) };
}

function lowered(headers: readonly IHTTPHeader[] = []): Header[] {
  return firstByName(headers.map(({ name, value }) => ({ name: name.toLowerCase(), value })));
}

function headerProblem(action: 'set' | 'add' | 'remove', { name, value }: Header): string | undefined {
  if (!TOKEN.test(name)) return `${JSON.stringify(name)} is not a valid header name; correct it.`;
  if (/\p{Cc}/u.test(value)) return `The value for the header ${name} contains a control character; remove it.`;
  if (name !== 'host' || (action === 'set' && AUTHORITY.test(value))) return undefined;
  return 'The header host can only be set, and only to a hostname with an optional port.';
}

function noteReservedHeaders(field: string, spec: IHTTPHeaderFilter): Note[] {
  return (['set', 'add', 'remove'] as const).flatMap((action) =>
    (spec[action] ?? []).flatMap((header, index) => {
      const name = typeof header === 'string' ? header : header.name;
      const message = `The proxy manages the header ${name} itself, so this item of ${action} is ignored; delete it.`;
      return RESERVED_HEADERS.has(name.toLowerCase()) ? [ignored(message, [field, action, index])] : [];
    }),
  );
}

function compileHeaderFilter(type: HeaderFilter['type'], spec: IHTTPHeaderFilter): CompiledFilter {
  const ofRequest = type === 'RequestHeaderModifier';
  const removed = new Set(spec.remove?.map((name) => name.toLowerCase()));
  // Users do this to forbid upgrades. Ignoring it would let them through.
  if (ofRequest && removed.has('upgrade')) {
    return refuse('A filter cannot stop upgrades by removing the header upgrade; first make the backend refuse them.');
  }
  const isEditable = ({ name }: Header): boolean => !RESERVED_HEADERS.has(name);
  const [set, add] = [lowered(spec.set).filter(isEditable), lowered(spec.add).filter(isEditable)];
  const remove = [...removed].filter((name) => !RESERVED_HEADERS.has(name));
  const problems = [
    ...set.map((header) => headerProblem('set', header)),
    ...add.map((header) => headerProblem('add', header)),
    ...remove.map((name) => headerProblem('remove', { name, value: '' })),
  ].filter(Boolean);
  if (problems.length > 0) return refuse(problems.join(' '));
  return {
    filter: {
      type,
      ...(set.length > 0 && { set }),
      ...(add.length > 0 && { add }),
      ...(remove.length > 0 && { remove }),
    },
    notes: noteReservedHeaders(ofRequest ? 'requestHeaderModifier' : 'responseHeaderModifier', spec),
  };
}

function compilePath(spec: IHTTPPathModifier, [match, ...others]: readonly Match[]): PathChange | string {
  const field = spec.type === 'ReplaceFullPath' ? 'replaceFullPath' : 'replacePrefixMatch';
  const replacement = spec[field];
  if (replacement === undefined) return `A path of type ${spec.type} needs ${field}.`;
  if (spec.type === 'ReplaceFullPath') return { replacement };
  if (match?.path.type === 'PathPrefix' && others.length === 0) return { replacement, prefix: match.path.value };
  return 'ReplacePrefixMatch needs a rule with exactly one match, of type PathPrefix.';
}

/** These names are written into headers unescaped. A cluster's CRDs may not check them, so we do. */
function compileCors(spec: NonNullable<IHTTPRouteFilter['cors']>): CompiledFilter {
  const { allowMethods = [], allowHeaders = [], exposeHeaders = [], maxAge = 5 } = spec;
  const odd = [...allowMethods, ...allowHeaders, ...exposeHeaders].find((name) => !TOKEN.test(name));
  if (odd !== undefined) return refuse(`${JSON.stringify(odd)} is not a valid method or header name; correct it.`);
  return { filter: { type: 'CORS', ...spec, maxAge } };
}

function withPath(
  filter: Extract<Filter, { type: 'RequestRedirect' | 'URLRewrite' }>,
  spec: IHTTPPathModifier | undefined,
  { matches }: FilterContext,
): CompiledFilter {
  if (filter.hostname !== undefined && !AUTHORITY.test(filter.hostname)) {
    return refuse(`${JSON.stringify(filter.hostname)} is not a valid hostname; correct it.`);
  }
  if ('scheme' in filter && !/^https?$/.test(filter.scheme ?? 'http'))
    return refuse('The scheme must be http or https.');
  const path = spec && compilePath(spec, matches);
  return typeof path === 'string' ? refuse(path) : { filter: { ...filter, ...(path && { path }) } };
}

function compileMirror(
  { backendRef, percent, fraction }: IHTTPRequestMirrorFilter,
  context: FilterContext,
): CompiledFilter {
  if (fraction && percent !== undefined) return refuse('A mirror cannot have both percent and fraction; remove one.');
  const { numerator = percent ?? 100, denominator = 100 } = fraction ?? {};
  if (numerator > denominator) return refuse("A mirror's fraction must not be above 1; lower its numerator.");
  const backend = context.resolve.backend(backendRef);
  if (backend instanceof Refusal) return { unresolved: backend.at('requestMirror', 'backendRef') };
  return {
    filter: { type: 'RequestMirror', ...backend.target, fraction: numerator / denominator },
    notes: backend.notes.map((note) => note.at('requestMirror', 'backendRef')),
  };
}

function compileExternalAuth(spec: ExternalAuthSpec, { resolve }: FilterContext): CompiledFilter {
  const result = new ValidationResult();
  checkExternalAuth(spec, ['externalAuth'], result);
  for (const field of unknownFields(spec, EXTERNAL_AUTH_FIELDS)) {
    result.error(['externalAuth', field], 'is not enforced; first move its work to the auth service');
  }
  if (result.errors.length > 0) return refuse(`${describeProblems(result.errors)}.`);
  const auth = resolve.externalAuth(spec);
  if (auth instanceof Refusal) return { unresolved: auth.at('externalAuth'), closes: true };
  return {
    filter: { type: 'ExternalAuth', ...auth.settings },
    notes: auth.notes.map((note) => note.at('externalAuth')),
  };
}

/** A rule names its RouteFilter even while that cannot be used. The snapshot then lacks it, and the proxy answers 500. */
function compileExtension({ group, kind, name }: ILocalObjectReference, { resolve }: FilterContext): CompiledFilter {
  if (group === OWN_GROUP && kind === 'RouteFilter') {
    const { key, refusal } = resolve.routeFilter(name);
    return { filter: { type: 'RouteFilter', name: key }, unresolved: refusal?.at('extensionRef') };
  }
  const isMeantAsOurs = group.startsWith(OWN_GROUP) || kind === 'RouteFilter';
  const fix = isMeantAsOurs ? `Set group to ${OWN_GROUP}, and kind to RouteFilter.` : REPLACE_FILTER;
  const message = `${qualifiedKind(group, kind)} is not a known filter. ${fix}`;
  return { ...refuse(message), unresolved: new Refusal('InvalidKind', message) };
}

/** Returns undefined if the filter lacks the field for its type. */
function compileFilter(spec: IHTTPRouteFilter, context: FilterContext): CompiledFilter | undefined {
  const { type } = spec;
  switch (type) {
    case 'RequestHeaderModifier':
      return spec.requestHeaderModifier && compileHeaderFilter(type, spec.requestHeaderModifier);
    case 'ResponseHeaderModifier':
      return spec.responseHeaderModifier && compileHeaderFilter(type, spec.responseHeaderModifier);
    case 'RequestRedirect': {
      const { path, statusCode = 302, ...target } = spec.requestRedirect ?? {};
      return spec.requestRedirect && withPath({ type, statusCode, ...target }, path, context);
    }
    case 'URLRewrite': {
      const { path, ...target } = spec.urlRewrite ?? {};
      return spec.urlRewrite && withPath({ type, ...target }, path, context);
    }
    case 'RequestMirror':
      return spec.requestMirror && compileMirror(spec.requestMirror, context);
    case 'CORS':
      return spec.cors && compileCors(spec.cors);
    case 'ExternalAuth':
      return spec.externalAuth && compileExternalAuth(spec.externalAuth, context);
    case 'ExtensionRef':
      return spec.extensionRef && compileExtension(spec.extensionRef, context);
    default:
      return refuse(`The filter ${type} is not supported. ${REPLACE_FILTER}`);
  }
}

function checkCombination(
  { type }: IHTTPRouteFilter,
  earlier: readonly IHTTPRouteFilter[],
): CompiledFilter | undefined {
  if (type === 'RequestMirror' || type === 'ExtensionRef') return undefined;
  const types = new Set(earlier.map((other) => other.type));
  if (types.has(type)) return refuse(`The filter ${type} appears twice; merge the two.`);
  const rival = type === 'URLRewrite' ? 'RequestRedirect' : type === 'RequestRedirect' && 'URLRewrite';
  return rival && types.has(rival) ? refuse(`${type} cannot follow ${rival}; remove one.`) : undefined;
}

/** The filters of a rule or of one backendRef. */
export function compileFilters(
  specs: readonly IHTTPRouteFilter[] | undefined,
  context: FilterContext,
): CompiledFilters {
  const results = (specs ?? []).map(
    (spec, index, all) =>
      checkCombination(spec, all.slice(0, index)) ??
      compileFilter(spec, context) ??
      refuse(`The filter ${spec.type} lacks its settings; add the field named after its type.`),
  );
  return {
    isClosed: results.some(({ closes }) => closes),
    filters: results.flatMap(({ filter }) => filter ?? []),
    unsupported: results.flatMap(({ unsupported }, index) => unsupported?.at('filters', index) ?? []),
    unresolved: results.flatMap(({ unresolved }, index) => unresolved?.at('filters', index) ?? []),
    notes: results.flatMap(({ notes = [] }, index) => notes.map((note) => note.at('filters', index))),
  };
}
