// A listener that asks for a protection that we do not enforce is refused, since serving it would let anyone in.
import type { IListener } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/Listener';
import { Refusal } from './conditions.ts';
import { ignored, noteUnknownFields, unknownFields, type Note } from './notes.ts';

const LISTENER_FIELDS = ['name', 'hostname', 'port', 'protocol', 'tls', 'allowedRoutes', 'filters'];
const TLS_FIELDS = ['mode', 'certificateRefs', 'options'];

/** Other gateways check clients by an option, as Istio does by `tls-terminate-mode: MUTUAL`. */
const CLIENT_CHECK = /mutual|mtls|client.?(auth|ca\b|cert|valid|verif)|(require|valid|verif)\w*.?(client|peer)/i;

const USE_FRONTEND = "Check client certificates with the Gateway's spec.tls.frontend, of Gateway API v1.6 or later.";

function refuse(setting: string, advice: string, path: readonly string[]): Refusal {
  return new Refusal('UnsupportedValue', `${setting} is not enforced, so the listener is closed. ${advice}`, path);
}

/** `filters` is an experimental field of v1.7, and holds lists of filters. */
export function checkProtections({ tls, filters = {} }: IListener & { filters?: object }): Refusal | undefined {
  const [list] = Object.entries(filters).find(([, value]) => !Array.isArray(value) || value.length > 0) ?? [];
  if (list !== undefined) {
    const advice = "First put these filters on every rule of the listener's routes.";
    return refuse(`filters.${list}`, advice, ['filters', list]);
  }
  const [field] = unknownFields(tls, TLS_FIELDS);
  if (field !== undefined) {
    const advice = field === 'frontendValidation' ? USE_FRONTEND : 'Enforce it in front of the Gateway instead.';
    return refuse(`tls.${field}`, advice, ['tls', field]);
  }
  const [option] =
    Object.entries(tls?.options ?? {}).find(([name, value]) =>
      CLIENT_CHECK.test(`${name.split('/').at(-1)} ${value}`),
    ) ?? [];
  return option === undefined ? undefined : refuse(`The option ${option}`, USE_FRONTEND, ['tls', 'options', option]);
}

export function noteListenerSettings(listener: IListener): Note[] {
  const { tls } = listener;
  const notes = noteUnknownFields(listener, LISTENER_FIELDS);
  for (const option of Object.keys(tls?.options ?? {})) {
    const message = `The option ${option} has no effect: Plimsoll has no TLS options, and offers TLS 1.2 and 1.3.`;
    notes.push(ignored(message, ['tls', 'options', option]));
  }
  if (tls?.mode === 'Passthrough' && tls.certificateRefs?.length) {
    const message = 'certificateRefs have no effect with Passthrough; to use them, set tls.mode to Terminate.';
    notes.push(ignored(message, ['tls', 'certificateRefs']));
  }
  return notes;
}
