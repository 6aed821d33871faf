// Who may send requests, how many, and how large.
import { checked, type Filter } from '../filters.ts';
import { listOf, type Source } from '../source.ts';
import type { Snippet } from './snippets.ts';

const UNITS: Readonly<Record<string, string>> = { '': '', k: 'Ki', m: 'Mi', g: 'Gi' };

function addresses(source: Source, name: string, list: 'allow' | 'deny'): Filter[] {
  if (!source.has(name)) return [];
  const cidrs = listOf(source.text(name));
  if (cidrs.length === 0) return source.mark(name, 'closes', 'It lists no address; add one, or remove it.') ?? [];
  return checked(source, name, 'closes', { suffix: list, spec: { clientAddresses: { [list]: cidrs } } });
}

type Rules = Pick<Snippet, 'addresses'> | undefined;

/**
 * `undefined`: nginx has no rule for addresses here. An allow list ends in `deny all`, so a snippet's rules after it are
 * never reached. The server's rules apply only to a location that has none.
 */
export function addressFilters(source: Source, snippet: Rules, server: Rules): Filter[] | undefined {
  const name = source.has('allowlist-source-range') ? 'allowlist-source-range' : 'whitelist-source-range';
  const [deny, allow] = [addresses(source, 'denylist-source-range', 'deny'), addresses(source, name, 'allow')];
  if (deny.length + allow.length === 0) return snippet?.addresses ?? server?.addresses;
  return [...deny, ...(allow.length > 0 ? allow : (snippet?.addresses ?? []))];
}

/** With `any`, nginx lets a request pass that one guard accepts. */
export function checkSatisfy(source: Source, guardCount: number): void {
  const value = source.text('satisfy') ?? 'all';
  if (value === 'all' || (value === 'any' && guardCount < 2)) return;
  const text = 'A request must pass every guard. Keep one, or give each guard a hostname of its own.';
  source.mark('satisfy', 'closes', text);
}

function perClient(source: Source): { by: { keyType: 'SourceIP' }; exempt?: string[] } {
  const exempt = listOf(source.text('limit-allowlist') ?? source.text('limit-whitelist'));
  return { by: { keyType: 'SourceIP' }, ...(exempt.length > 0 && { exempt }) };
}

export function concurrencyFilters(source: Source): Filter[] {
  const requests = source.number('limit-connections', 'closes');
  if (!requests) return [];
  const spec = { concurrencyLimit: { requests, ...perClient(source) } };
  return checked(source, 'limit-connections', 'closes', { suffix: 'connections', spec });
}

export function rateFilters(source: Source): Filter[] {
  return Object.entries({ rps: '1s', rpm: '1m' }).flatMap(([suffix, per]) => {
    const requests = source.number(`limit-${suffix}`, 'closes');
    if (!requests) return [];
    // nginx's burst is what it admits beyond the first request.
    const burst = requests * (source.number('limit-burst-multiplier') ?? 5) + 1;
    const rateLimit = { requests, per, burst, ...perClient(source) };
    return checked(source, `limit-${suffix}`, 'closes', { suffix, spec: { rateLimit } });
  });
}

export function bodySizeFilters(source: Source): Filter[] {
  const name = 'proxy-body-size';
  const text = source.text(name);
  if (text === undefined) return [];
  const [, digits, unit = ''] = /^(\d+)([kmg]?)$/.exec(text.toLowerCase()) ?? [];
  if (!digits) return source.mark(name, 'closes', 'It is not a size that nginx reads; write one such as 8m.') ?? [];
  if (Number(digits) === 0) return [];
  const spec = { maxRequestBodySize: `${Number(digits)}${UNITS[unit]}` };
  return checked(source, name, 'closes', { suffix: 'body-size', spec });
}
