import type { GatewayParametersSpec } from '../../crds/gatewayparameters.generated.ts';
import { isRecord } from '../../snapshot/shape.ts';
import type { DataplaneSettings } from '../settings.ts';

/** As Helm merges values: maps key by key, anything else is replaced, and null removes. */
function merge(base: unknown, override: unknown): unknown {
  if (!isRecord(override)) return override;
  const merged = new Map(isRecord(base) ? Object.entries(base) : []);
  for (const [key, value] of Object.entries(override)) {
    if (value === null) merged.delete(key);
    else merged.set(key, merge(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** The release's settings that must not outlast an override of what they belong to. */
function orphanedBy({ config = {} }: GatewayParametersSpec, release: DataplaneSettings): object {
  const url = config.rate_limit?.url;
  const hasOwnStore = url !== undefined && url !== release.config.rate_limit?.url;
  return {
    // Only trusted proxies may send a PROXY header, and a proxy does not start if it is told to expect one from nobody.
    ...(config.trusted_proxies?.length === 0 && { proxy_protocol: false }),
    // The author of the parameters must not get the release's password sent to a server of their own.
    ...(hasOwnStore && { rate_limit: { password_file: null, ca_file: null } }),
  };
}

/** The settings of one Gateway. `parameters` must have passed `validateParameters`, which bounds what they can set. */
export function withParameters(release: DataplaneSettings, parameters: GatewayParametersSpec = {}): DataplaneSettings {
  return merge(merge(release, parameters), { config: orphanedBy(parameters, release) }) as DataplaneSettings;
}
