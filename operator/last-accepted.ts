import type { AcceptedGateway, GatewayPlan, Input, ObjectKey } from './translate/translation.ts';

/** An edit of the parameters leaves the Gateway's generation as it is. They may also have been created again. */
function isNewer(a: AcceptedGateway, b: AcceptedGateway): boolean {
  if (a.uid !== b.uid) return false;
  if (a.generation !== b.generation) return (a.generation ?? 0) > (b.generation ?? 0);
  const [x, y] = [a.parameters, b.parameters];
  if (x?.uid === y?.uid) return (x?.generation ?? 0) > (y?.generation ?? 0);
  return (x?.creationTimestamp ?? '') > (y?.creationTimestamp ?? '');
}

/**
 * Remembers each Gateway as it was last accepted, and gives that back to translation as an input, so that translation
 * itself has no memory. The leader stores it beside the proxies' config, for replicas that start later or missed an edit.
 */
export class LastAccepted {
  readonly #planned = new Map<ObjectKey, AcceptedGateway>();
  readonly #stored = new Map<ObjectKey, AcceptedGateway>();

  notePlans(plans: ReadonlyMap<ObjectKey, GatewayPlan | undefined>): Input[] {
    return [...plans].map(([key, plan]) => this.#set(this.#planned, key, plan?.accepted));
  }

  noteStored(key: ObjectKey, stored: AcceptedGateway | undefined): Input {
    return this.#set(this.#stored, key, stored);
  }

  #set(source: Map<ObjectKey, AcceptedGateway>, key: ObjectKey, value: AcceptedGateway | undefined): Input {
    if (value) source.set(key, value);
    else source.delete(key);
    const [planned, stored] = [this.#planned.get(key), this.#stored.get(key)];
    // The stored one lags behind an edit, so it counts only if it is newer.
    return { kind: 'Accepted', key, value: !planned || (stored && isNewer(stored, planned)) ? stored : planned };
  }
}
