import type { Source } from '../source.ts';

export interface Retry {
  readonly attempts: number;
  readonly codes?: number[];
}

export interface Retries {
  readonly retry?: Retry;
  /** nginx does not send a POST or PATCH again for its status. A rule's `retry` would, so they get rules without. */
  readonly sparesWrites?: boolean;
}

const NAME = 'proxy-next-upstream';
const CONDITION = /^(error|timeout|invalid_header|non_idempotent|off|http_(403|404|429|500|502|503|504))$/;
const TRIES = 3;

export function retriesOf(source: Source): Retries {
  const conditions = source.text(NAME)?.split(/\s+/) ?? [];
  const tries = source.number(`${NAME}-tries`) || TRIES;
  if (!conditions.every((condition) => CONDITION.test(condition)))
    return source.mark(NAME, 'lost', 'It has a condition that nginx does not know; correct it.') ?? {};
  if (conditions.includes('off') || tries === 1) return { retry: { attempts: 0 } };
  const codes = [...new Set(conditions.filter((it) => it.startsWith('http_')).map((it) => Number(it.slice(5))))];
  if (codes.length === 0) return {};
  return { retry: { attempts: tries - 1, codes }, sparesWrites: !conditions.includes('non_idempotent') };
}
