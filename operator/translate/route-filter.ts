// A RouteFilter is translated once, and rules name it. So a route runs again only when the filter's problems change.
import { durationMs } from '../../crds/duration.ts';
import { quantityValue } from '../../crds/quantity.ts';
import { partsOf } from '../../crds/route-filter.ts';
import type { RouteFilterSpec } from '../../crds/routefilter.generated.ts';
import type { JwtSpec } from '../../crds/validate-auth.ts';
import { validateRouteFilter } from '../../crds/validate-route-filter.ts';
import type { Jwt, RateLimit, RouteFilter } from '../../snapshot/types.ts';
import { Refusal } from './conditions.ts';
import { resolveExternalAuth, type ResolvedAuth } from './external-auth.ts';
import { resolveKeySet } from './key-sets.ts';
import { joinKey, splitKey, type Model } from './model.ts';
import { reportOwnKind } from './own-status.ts';
import { resolveBasicAuth } from './password-files.ts';
import type { Referrer, Resources } from './resources.ts';
import type { ObjectKey } from './translation.ts';

function resolveKeys(
  model: Model,
  from: Referrer,
  { uri, secretRef, configMapRef }: JwtSpec['jwks'],
): Jwt['jwks'] | Refusal {
  const ref = secretRef ?? configMapRef;
  if (!ref) return { uri };
  const secret = resolveKeySet(model, from, secretRef ? 'Secret' : 'ConfigMap', ref.name);
  return secret instanceof Refusal ? secret.at(secretRef ? 'secretRef' : 'configMapRef') : { secret };
}

function resolveJwt(model: Model, from: Referrer, spec: JwtSpec): Jwt | Refusal {
  const { issuer, audiences, claimsToHeaders } = spec;
  const jwks = resolveKeys(model, from, spec.jwks);
  if (jwks instanceof Refusal) return jwks.at('spec', 'jwt', 'jwks');
  const claims = claimsToHeaders?.map(({ claim, header }) => ({ claim, header: header.toLowerCase() }));
  return {
    ...(issuer && { issuer }),
    ...(audiences && { audiences }),
    jwks,
    ...(claims && { claimsToHeaders: claims }),
  };
}

function resolveAuth(
  model: Model,
  { metadata, spec }: Resources['RouteFilter'],
  gateways: readonly ObjectKey[],
): ResolvedAuth | undefined {
  const snapshotName = `RouteFilter/${metadata.namespace}/${metadata.name}`;
  const from = { kind: 'RouteFilter', ...metadata, snapshotName, gateways };
  return spec.externalAuth && resolveExternalAuth(model, from, spec.externalAuth);
}

function normaliseRateLimit(spec: NonNullable<RouteFilterSpec['rateLimit']>): RateLimit {
  const { requests, per, burst = requests, by, exempt, scope = 'Replica' } = spec;
  return { requests, perMs: durationMs(per), burst, ...(by && { by }), ...(exempt && { exempt }), scope };
}

/** The parts that refer to nothing. */
function plainParts({
  clientAddresses,
  maxRequestBodySize: size,
  clientCertificateHeaders: names,
  rateLimit,
  concurrencyLimit,
  rewrite,
  redirect,
  directResponse,
}: RouteFilterSpec): Omit<RouteFilter, 'name'> {
  return {
    ...(clientAddresses && { clientAddresses }),
    ...(size !== undefined && { maxRequestBodySize: Math.ceil(quantityValue(size)!) }),
    ...(names && {
      clientCertificateHeaders: Object.fromEntries(
        Object.entries(names).map(([field, name]) => [field, name.toLowerCase()]),
      ),
    }),
    ...(rateLimit && { rateLimit: normaliseRateLimit(rateLimit) }),
    ...(concurrencyLimit && { concurrencyLimit }),
    ...(rewrite && { rewrite }),
    ...(redirect && { redirect: { statusCode: 302, ...redirect } }),
    ...(directResponse && { directResponse }),
  };
}

export function translateRouteFilter(model: Model, key: string, filter: Resources['RouteFilter']): void {
  const { metadata, spec } = filter;
  const { errors } = validateRouteFilter(spec);
  const from = { kind: 'RouteFilter', ...metadata };
  const basicAuth = spec.basicAuth && resolveBasicAuth(model, from, spec.basicAuth);
  const jwt = spec.jwt && resolveJwt(model, from, spec.jwt);
  const auth = resolveAuth(model, filter, []);
  const unresolved = [basicAuth, jwt, auth instanceof Refusal && auth.at('spec', 'externalAuth')].filter(
    (it) => it instanceof Refusal,
  );
  const notes = auth instanceof Refusal ? [] : auth?.notes.map((note) => note.at('spec', 'externalAuth'));
  const fields = { parts: partsOf(spec).join(',') };
  const refusal = reportOwnKind(model, 'RouteFilter', metadata, { errors, unresolved, notes, fields });
  model.filterOutcomes.put(key, refusal ?? true);
  if (refusal || basicAuth instanceof Refusal || jwt instanceof Refusal || auth instanceof Refusal) return;
  model.routeFilters.put(key, {
    name: key,
    ...plainParts(spec),
    ...(basicAuth && { basicAuth }),
    ...(jwt && { jwt }),
    ...(auth && { externalAuth: auth.settings }),
  });
}

/** Why the rules that name this RouteFilter answer 500, if they do. */
export function checkRouteFilter(model: Model, key: ObjectKey): Refusal | undefined {
  const outcome = model.filterOutcomes.get(key);
  if (outcome === true) return undefined;
  const [reason, problem, fix] = outcome
    ? ['InvalidFilter', outcome.reason === 'Invalid' ? 'is not valid' : 'has an unresolved reference', outcome.message]
    : ['FilterNotFound', 'does not exist', 'Create it, or correct the name.'];
  return new Refusal(reason, `RouteFilter ${key} ${problem}, so the requests that it guards get 500. ${fix}`);
}

/** Gives a Gateway a RouteFilter that its routes name, with that filter's secrets and auth service. */
export function publishRouteFilter(model: Model, use: string): void {
  const [gateway, key] = splitKey(use);
  const filter = model.objects.RouteFilter.get(key);
  // This lists the Gateway in the status of the auth service's BackendTLSPolicy, also of one that is not valid.
  if (filter) resolveAuth(model, filter, [gateway]);
  const entry = model.routeFilters.get(key);
  if (!entry) return;
  const user = `RouteFilter/${key}`;
  model.entries.routeFilters.put(use, entry);
  for (const secret of [entry.basicAuth?.secret, entry.jwt?.jwks.secret]) {
    if (secret) model.secretUsers.put(joinKey(gateway, secret), user, true);
  }
  if (entry.externalAuth) model.clusterRoutes.put(joinKey(gateway, entry.externalAuth.cluster), user, true);
}
