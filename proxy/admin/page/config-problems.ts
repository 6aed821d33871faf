import type { SnapshotState } from '../../../snapshot/delta.ts';
import { certificateIn, type Certificate } from '../../transport/certificates.ts';
import { titleOf } from './wording.ts';

const MAX_PROBLEMS = 50;

/** What of each rule is sure to answer 500. */
function* brokenReferences({ routes, routeFilters }: SnapshotState): Generator<[rule: string, problem: string]> {
  for (const route of routes.values()) {
    for (const [place, { index = place, backends, filters = [] }] of route.rules.entries()) {
      const rule = `${titleOf(route.name)}, rules[${index}]`;
      for (const { cluster, weight, problem = 'A backendRef is not valid; see the status of the route.' } of backends) {
        if (cluster === undefined && weight > 0) yield [rule, problem];
      }
      for (const filter of [...filters, ...backends.flatMap((backend) => backend.filters ?? [])]) {
        if (filter.type !== 'RouteFilter' || routeFilters.has(filter.name)) continue;
        yield [rule, `RouteFilter ${filter.name} is missing or not valid.`];
      }
    }
  }
}

/** In the words of a listener's status, so that the same finding of a manifest file is recognised. */
function whyInvalid({ validFrom, validTo }: Certificate, now: number): string | undefined {
  if (now > validTo) return `expired at ${new Date(validTo).toISOString()}; renew it`;
  if (now < validFrom) return `is not valid before ${new Date(validFrom).toISOString()}; add one that is valid now`;
  return undefined;
}

/** One is not in use while its listener has a valid one with the same names and type of key. */
function* invalidCertificates(
  { listeners, secrets }: SnapshotState,
  now: number,
): Generator<[listener: string, problem: string]> {
  for (const { name, certificates = [] } of listeners.values()) {
    const all = certificates.map((secret) => certificateIn(secrets.get(secret)));
    for (const [index, own] of all.entries()) {
      const why = own && whyInvalid(own, now);
      if (!why || all.some((it) => it?.names === own.names && it.keyType === own.keyType && !whyInvalid(it, now)))
        continue;
      yield [`Listener ${name}`, `Secret ${certificates[index]} has a certificate that ${why}.`];
    }
  }
}

/** `known` are those that the proxy or its manifest files have given. They may already name one of the others. */
export function configProblems(state: SnapshotState, known: readonly string[], now: number): string[] {
  const told = known.join('\n');
  const broken = [...invalidCertificates(state, now), ...brokenReferences(state)].filter(
    ([, problem]) => !told.includes(problem),
  );
  const all = [...new Set([...known, ...broken.map(([place, problem]) => `${place}: ${problem}`)])];
  return all.length > MAX_PROBLEMS ? [...all.slice(0, MAX_PROBLEMS), `And ${all.length - MAX_PROBLEMS} more.`] : all;
}
