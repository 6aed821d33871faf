import { isAllowedName, isHostName } from '../../platform/external-names.ts';
import type { BackendCluster, ExternalName } from '../../snapshot/types.ts';
import { Refusal } from './conditions.ts';
import type { Model } from './model.ts';
import { ignored, type Note } from './notes.ts';
import type { ServicePorts, Slice } from './rows.ts';
import type { ObjectKey } from './translation.ts';

/** Whoever can write a Service could otherwise send the Gateway's traffic, from its pods, to any host. */
function whyRefused(name: string): string {
  if (!isHostName(name)) return `${JSON.stringify(name)}, which is not a DNS name; give one, with no scheme or port.`;
  return `${name}, which is not allowed; add it, or a pattern such as *.example.com, to dataplane.config.external_names.`;
}

/** Routes read this summary in place of the slices, so that a change of pods reruns none of them. */
export function summariseRefusedNames(model: Model, service: ObjectKey): void {
  const [name = ''] = model.refusedNames.members(service).toSorted();
  const hasOthers = model.slices
    .members(service)
    .some(({ family, members }) => family !== 'FQDN' || members.length > 0);
  model.firstRefusedNames.put(service, { name, hasOthers });
}

/** A Service that has other endpoints is served by those, with a note. */
export function checkExternalNames(model: Model, key: ObjectKey, { externalName }: ServicePorts): Refusal | Note[] {
  if (externalName !== undefined) {
    if (isAllowedName(model.externalNames, externalName)) return [];
    return new Refusal('InvalidKind', `Service ${key} has the externalName ${whyRefused(externalName)}`);
  }
  const refused = model.firstRefusedNames.get(key);
  if (!refused) return [];
  const message = `An EndpointSlice of Service ${key} lists ${whyRefused(refused.name)}`;
  return refused.hasOthers ? [ignored(message)] : new Refusal('InvalidKind', message);
}

/** The names of a Service's `FQDN` slices. Of a name that is listed twice, the proxy prefers the one that is ready. */
export function collectNames(
  slices: readonly Slice[],
  portName: string,
  withZones: boolean,
): Pick<BackendCluster, 'externalNames'> {
  const names = new Map<string, ExternalName>();
  for (const { family, ports, members } of slices) {
    const port = family === 'FQDN' ? ports.find(({ name }) => name === portName)?.port : undefined;
    if (port === undefined) continue;
    for (const { address: name, readiness, zone } of members) {
      if (readiness === 'unready') continue;
      const entry = {
        name,
        port,
        ...(readiness === 'draining' && { draining: true }),
        ...(withZones && zone && { zone }),
      };
      names.set(JSON.stringify(entry), entry);
    }
  }
  return names.size > 0 ? { externalNames: [...names.keys()].toSorted().map((key) => names.get(key)!) } : {};
}
