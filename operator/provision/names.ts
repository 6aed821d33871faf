import { createHash } from 'node:crypto';

const MAX_LENGTH = 63;
const SUFFIX = '-plimsoll';

export function fingerprint(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

/** A name that had to be altered ends in a hash of the original, so that two Gateways do not get the same one. */
function shorten(gateway: string, room: number): string {
  const hash = `-${fingerprint(gateway, 8)}`;
  const stem = gateway.replaceAll('.', '-').replace(/^\d/, 'gw-$&');
  return stem.slice(0, room - hash.length).replace(/-+$/, '') + hash;
}

/** The name of a Gateway's objects. It must suit a Service: 63 characters, no dot, a letter first. */
export function proxyName(gateway: string): string {
  const room = MAX_LENGTH - SUFFIX.length;
  const fits = gateway.length <= room && /^[a-z][^.]*$/.test(gateway);
  return (fits ? gateway : shorten(gateway, room)) + SUFFIX;
}

export function gatewayLabelValue(gateway: string): string {
  return gateway.length <= MAX_LENGTH ? gateway : shorten(gateway, MAX_LENGTH);
}
