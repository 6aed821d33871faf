// Who may send requests, how many, and how large.
import { checked, type Filter } from '../filters.ts';
import { listOf, type Source } from '../source.ts';

const UNITS: Readonly<Record<string, string>> = { '': '', k: 'Ki', m: 'Mi', g: 'Gi' };

function addresses(source: Source, name: string, list: 'allow' | 'deny'): Filter[] {
  if (!source.has(name)) return [];
  const cidrs = listOf(source.text(name));
  if (cidrs.length === 0) return source.mark(name, 'closes', 'It lists no address; add one, or remove it.') ?? [];
  return checked(source, name, 'closes', { suffix: list, spec: { clientAddresses: { [list]: cidrs } } });
}

export function addressFilters(source: Source): Filter[] {
  const allow = source.has('allowlist-source-range') ? 'allowlist-source-range' : 'whitelist-source-range';
  return [...addresses(source, 'denylist-source-range', 'deny'), ...addresses(source, allow, 'allow')];
}

/** With `any`, nginx lets a request pass that one guard accepts. */
export function checkSatisfy(source: Source, guardCount: number): void {
  const value = source.text('satisfy') ?? 'all';
  if (value === 'all' || (value === 'any' && guardCount < 2)) return;
  const text = 'A request must pass every guard. Keep one, or give each guard a hostname of its own.';
  source.mark('satisfy', 'closes', text);
}

export function rateFilters(source: Source): Filter[] {
  return Object.entries({ rps: '1s', rpm: '1m' }).flatMap(([suffix, per]) => {
    const requests = source.number(`limit-${suffix}`, 'closes');
    if (!requests) return [];
    // nginx's burst is what it admits beyond the first request.
    const burst = requests * (source.number('limit-burst-multiplier') ?? 5) + 1;
    const rateLimit = { requests, per, burst, by: { keyType: 'SourceIP' } } as const;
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
