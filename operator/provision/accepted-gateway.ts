import { validateParameters } from '../../crds/validate-parameters.ts';
import type { AcceptedGateway } from '../translate/translation.ts';
import type { LiveObject } from './kinds.ts';

/** The entry of the proxies' ConfigMap that holds an `AcceptedGateway`. A stored format. No proxy reads it. */
export const ACCEPTED_ENTRY = 'accepted-gateway.v1.json';

/**
 * One that was damaged by hand counts as absent. Its parameters are validated again, because whoever can edit the
 * ConfigMap could otherwise set what GatewayParameters cannot, such as an image.
 */
export function readAccepted(configMap: LiveObject | undefined): AcceptedGateway | undefined {
  try {
    const accepted = JSON.parse(configMap?.data?.[ACCEPTED_ENTRY] ?? '') as AcceptedGateway;
    const { spec, parameters } = accepted;
    if (parameters ? validateParameters(parameters.spec).errors.length > 0 : spec.infrastructure?.parametersRef) {
      return undefined;
    }
    return spec.listeners.every(({ name, port }) => name && port) ? accepted : undefined;
  } catch {
    return undefined;
  }
}
