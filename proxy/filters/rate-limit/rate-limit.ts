import type { RateLimit } from '../../../snapshot/route-filter.ts';
import { AddressSet } from '../../routing/address-set.ts';
import type { Filter, FilterAnswer, FilterContext } from '../filter.ts';
import { REFUSALS } from '../refusals.ts';
import { rateKeyReader } from './key.ts';
import { waitMs } from './leaky-bucket.ts';
import type { RateLimitState } from './worker-state.ts';

function answerTo(wait: number): FilterAnswer | undefined {
  return wait > 0 ? { ...REFUSALS.rateLimited, headers: ['retry-after', `${Math.ceil(wait / 1000)}`] } : undefined;
}

/** `plimsoll run` serves several Gateways, so only the listener tells whose count it is. */
function gatewayOf(listener: string): string {
  return listener.slice(0, listener.indexOf('/', listener.indexOf('/') + 1));
}

function replicaLimit(limit: RateLimit, name: string, state: RateLimitState): Filter {
  const keyOf = rateKeyReader(limit.by);
  const table = state.tableOf(name);
  return {
    onceKey: name,
    onRequest: (_head, _request, _resume, { keys }) => answerTo(table.take(keyOf(keys), limit, performance.now())),
    preview: (_head, _request, { keys }) => answerTo(table.peek(keyOf(keys), limit, performance.now())),
  };
}

/**
 * The table holds the level that the store last reported for each key. Other replicas can only have raised it, so a key
 * that is over its limit here is refused without a call. If the store fails, the replica goes on from those levels.
 */
function gatewayLimit(limit: RateLimit, name: string, state: RateLimitState): Filter {
  const keyOf = rateKeyReader(limit.by);
  const table = state.tableOf(name);
  const takeAlone = (ownKey: string): number => {
    state.countFallback();
    return table.take(ownKey, limit, performance.now());
  };
  return {
    onceKey: name,
    onRequest(_head, _request, resume, { keys, listener }) {
      const [gateway, key] = [gatewayOf(listener), keyOf(keys)];
      const ownKey = `${gateway} ${key}`;
      if (!state.store?.isUsable) return answerTo(takeAlone(ownKey));
      const askedAt = performance.now();
      const wait = table.check(ownKey, limit, askedAt);
      if (wait > 0) return answerTo(wait);
      void state.store.count(gateway, name, key, limit, 1).then((level) => {
        resume(answerTo(level === undefined ? takeAlone(ownKey) : table.copy(ownKey, limit, askedAt, level)));
      });
      return 'pause';
    },
    async preview(_head, _request, { keys, listener }) {
      const [gateway, key] = [gatewayOf(listener), keyOf(keys)];
      const ownKey = `${gateway} ${key}`;
      const level = state.store?.isUsable ? await state.store.count(gateway, name, key, limit, 0) : undefined;
      return answerTo(level === undefined ? table.peek(ownKey, limit, performance.now()) : waitMs(level, limit));
    },
  };
}

export function exempting(cidrs: readonly string[], filter: Filter): Filter {
  const exempt = new AddressSet(cidrs);
  return {
    onceKey: filter.onceKey,
    onRequest: (head, request, resume, callbacks) =>
      exempt.has(request.sourceAddress) ? undefined : filter.onRequest!(head, request, resume, callbacks),
    preview: (head, request, callbacks) =>
      exempt.has(request.sourceAddress) ? undefined : filter.preview!(head, request, callbacks),
  };
}

export function rateLimit(limit: RateLimit, { name, services: { rateLimits } }: FilterContext): Filter {
  // `explain` from files has no counts, and a key's first request always passes.
  if (!rateLimits) return {};
  const filter = (limit.scope === 'Gateway' ? gatewayLimit : replicaLimit)(limit, name, rateLimits);
  return limit.exempt ? exempting(limit.exempt, filter) : filter;
}
