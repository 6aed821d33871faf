import { ipProtocolOf } from '../../snapshot/listener.ts';
import { Refusal } from './conditions.ts';
import { terminatesTls, type CheckedListener, type ListenerOwner } from './listeners.ts';
import { joinKey, splitKey, type Model } from './model.ts';
import type { ListenerReport, Section } from './rows.ts';
import type { ObjectKey } from './translation.ts';

/** Names the listeners that are not `usable`, or not `resolved`, for a condition of their Gateway or ListenerSet. */
export function summariseListeners(
  checked: readonly CheckedListener[],
  test: 'usable' | 'resolved',
): Refusal | undefined {
  const names = checked.flatMap((listener) => (listener[test] ? [] : listener.spec.name)).join(', ');
  if (!names) return undefined;
  return test === 'usable'
    ? new Refusal('ListenersNotValid', `Listeners that are not valid: ${names}; see status.listeners.`)
    : new Refusal('ListenersNotResolved', `Listeners with unresolved references: ${names}; see status.listeners.`);
}

function publishListener(model: Model, gateway: ObjectKey, name: string, { entry }: CheckedListener): void {
  model.listeners.put(joinKey(gateway, name), 'serving', { name, ...entry });
  for (const secret of [...(entry.certificates ?? []), entry.backendCertificate]) {
    if (secret) model.secretUsers.put(joinKey(gateway, secret), name, true);
  }
}

export function publishListenerEntry(model: Model, key: string): void {
  model.entries.listeners.put(key, model.listeners.members(key)[0]!);
}

export function publishSecret(model: Model, use: string): void {
  const [, name] = splitKey(use);
  const secret = model.keyPairs.get(name) ?? model.keySets.get(name) ?? model.passwordFiles.get(name);
  if (secret && !(secret instanceof Refusal)) model.entries.secrets.put(use, secret);
}

/** Lets routes attach to an object's listeners. If `open`, they also go to the Gateway's proxies and Service. */
export function publishParent(
  model: Model,
  gateway: ObjectKey,
  { kind, metadata }: ListenerOwner,
  checked: readonly CheckedListener[],
  open: boolean,
): ListenerReport[] {
  const key = `${metadata.namespace}/${metadata.name}`;
  const reports = checked.map((listener) => {
    const { name, port, protocol, allowedRoutes } = listener.spec;
    const section: Section = {
      name,
      listener: kind === 'Gateway' ? `${key}/${name}` : `${gateway}/${key}/${name}`,
      port,
      hostname: listener.entry.hostname,
      terminatesTls: terminatesTls(listener.spec),
      kinds: listener.kinds,
      namespaces: allowedRoutes?.namespaces ?? {},
      served: open && listener.usable,
    };
    if (open && listener.accepted)
      model.ports.put(gateway, section.listener, { port, protocol: ipProtocolOf(listener.spec) });
    if (section.served) publishListener(model, gateway, section.listener, listener);
    const claims = section.served ? model.servingListeners : model.brokenListeners;
    const claim = { name: section.listener, port, protocol, hostname: section.hostname };
    claims.put(joinKey(gateway, String(port)), section.listener, claim);
    return { section, conflict: listener.conflict, conditions: listener.conditions };
  });
  model.parents.put(joinKey(kind, key), {
    title: `${kind} ${key}`,
    namespace: metadata.namespace,
    gateway,
    sections: reports.map(({ section }) => section),
  });
  return reports;
}
