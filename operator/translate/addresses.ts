import type { IGatewaySpecAddress } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/GatewaySpecAddress';
import { BlockList, isIP, SocketAddress } from 'node:net';
import { combine, Refusal } from './conditions.ts';

/** Unspecified, loopback, link-local, multicast and broadcast addresses, which no Service can have. */
const UNASSIGNABLE = new BlockList();
const IPV4_RANGES = ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '224.0.0.0/4', '255.255.255.255/32'];
for (const range of [...IPV4_RANGES, '::/127', 'fe80::/10', 'ff00::/8']) {
  const [network = '', bits] = range.split('/');
  UNASSIGNABLE.addSubnet(network, Number(bits), familyOf(network));
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4';
}

/** `routability` is an experimental field of v1.7. Ignoring it could give an internal Gateway a public address. */
export function checkAddresses(
  entries: readonly (IGatewaySpecAddress & { readonly routability?: string })[] = [],
): Refusal | undefined {
  const foreign = entries.find(({ type = 'IPAddress' }) => type !== 'IPAddress');
  if (foreign) {
    const message = `An address of type ${foreign.type} cannot be assigned; remove it from spec.addresses.`;
    return new Refusal('UnsupportedAddress', message, ['addresses']);
  }
  const index = entries.findIndex(({ routability }) => routability);
  if (index < 0) return undefined;
  const message =
    "An address's routability is not supported. To limit who reaches the Gateway, first set service.type or " +
    'service.annotations in its GatewayParameters, and then remove routability.';
  return new Refusal('UnsupportedAddress', message, ['addresses', index, 'routability']);
}

/** A Service can ask for only one address, so this picks the first usable one. Entries without a value are skipped. */
export function chooseAddress(entries: readonly IGatewaySpecAddress[] = []): { address?: string; unusable?: Refusal } {
  const values = entries.flatMap(({ type = 'IPAddress', value }) => (type === 'IPAddress' && value ? value : []));
  const assignable = values.filter((value) => isIP(value) && !UNASSIGNABLE.check(value, familyOf(value)));
  const [chosen] = assignable;
  const refusals = values
    .filter((value) => value !== chosen)
    .map((value) => {
      const why = assignable.includes(value) ? 'a Gateway can ask for one address only' : 'no Service can have it';
      return new Refusal('AddressNotUsable', `Address ${value} is not used, since ${why}; remove it.`);
    });
  return {
    // The canonical form, which the API server also returns.
    address: chosen && new SocketAddress({ address: chosen, family: familyOf(chosen) }).address,
    unusable: combine(refusals)?.at('spec', 'addresses'),
  };
}
