import type { ConcurrencyLimit } from '../../../snapshot/route-filter.ts';
import type { Filter, FilterContext } from '../filter.ts';
import { REFUSALS } from '../refusals.ts';
import { rateKeyReader } from './key.ts';
import { exempting } from './rate-limit.ts';
import { concurrencyTableName } from './registry.ts';

export function concurrencyLimit({ requests, by, exempt }: ConcurrencyLimit, context: FilterContext): Filter {
  const name = concurrencyTableName(context.name);
  const table = context.services.rateLimits?.tableOf(name);
  // `explain` from files has no counts.
  if (!table) return {};
  const keyOf = rateKeyReader(by);
  // A bucket that drains only as its requests end.
  const rate = { requests: 0, perMs: 1, burst: requests };
  const filter: Filter = {
    onceKey: name,
    onRequest(_head, _request, _resume, callbacks) {
      const release = table.hold(keyOf(callbacks.keys), rate);
      if (release) callbacks.onEnd(release);
      return release ? undefined : REFUSALS.tooManyInFlight;
    },
    preview: (_head, _request, { keys }) =>
      table.peek(keyOf(keys), rate, 0) > 0 ? REFUSALS.tooManyInFlight : undefined,
  };
  return exempt ? exempting(exempt, filter) : filter;
}
