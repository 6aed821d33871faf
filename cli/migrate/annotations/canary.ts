import type { IHTTPHeaderMatch } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import { RE2JS } from 're2js';
import { TOKEN } from '../../../crds/validation.ts';
import { checkPattern } from '../../../operator/translate/patterns.ts';
import type { Source } from '../source.ts';

/** How the requests with a header, or else all, are shared between the main Service and the canary. */
export interface Split {
  readonly header?: IHTTPHeaderMatch;
  readonly weights: readonly [main: number, canary: number];
}

const [ALWAYS, NEVER] = [[0, 1] as const, [1, 0] as const];
const MAX_WEIGHT = 1_000_000;

function nameIn(source: Source, annotation: string): string | undefined {
  const name = source.text(annotation);
  if (name === undefined || (TOKEN.test(name) && name.length <= 256)) return name;
  return source.mark(annotation, 'lost', 'It is not a valid name; correct it.');
}

function byHeader(source: Source): Split[] {
  const name = nameIn(source, 'canary-by-header');
  if (name === undefined) return [];
  const value = source.text('canary-by-header-value');
  if (value !== undefined) return [{ header: { name, value }, weights: ALWAYS }];
  const pattern = source.text('canary-by-header-pattern');
  if (pattern === undefined) {
    return [
      { header: { name, value: 'always' }, weights: ALWAYS },
      { header: { name, value: 'never' }, weights: NEVER },
    ];
  }
  if (checkPattern(pattern)) return source.mark('canary-by-header-pattern', 'lost', 'Write it in RE2.') ?? [];
  return [{ header: { type: 'RegularExpression', name, value: `.*(?:${pattern}).*` }, weights: ALWAYS }];
}

function byCookie(source: Source): Split[] {
  const name = nameIn(source, 'canary-by-cookie');
  if (name === undefined) return [];
  return Object.entries({ always: ALWAYS, never: NEVER }).map(([value, weights]) => ({
    header: { type: 'RegularExpression', name: 'Cookie', value: `(.*[;,] *)?${RE2JS.quote(name)}=${value} *([;,].*)?` },
    weights,
  }));
}

/** In nginx's order: the header, the cookie, the weight. */
export function splitsOf(source: Source): Split[] {
  const total = Math.max(100, source.number('canary-weight-total') ?? 100);
  const weight = Math.min(total, source.number('canary-weight') ?? 0);
  const scale = Math.min(1, MAX_WEIGHT / total);
  const weights = [Math.round((total - weight) * scale), Math.round(weight * scale)] as const;
  return [...byHeader(source), ...byCookie(source), { weights }];
}
