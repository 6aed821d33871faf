import type { ClientAddresses } from '../../snapshot/route-filter.ts';
import type { RequestHead } from '../http/exchange.ts';
import { AddressSet } from '../routing/address-set.ts';
import type { Request } from '../routing/request.ts';
import type { Filter, FilterAnswer } from './filter.ts';
import { REFUSALS } from './refusals.ts';

export function clientAddresses({ allow, deny = [] }: ClientAddresses): Filter {
  const allowed = allow && new AddressSet(allow);
  const denied = new AddressSet(deny);
  const check = (_head: RequestHead, { sourceAddress }: Request): FilterAnswer | undefined =>
    denied.has(sourceAddress) || allowed?.has(sourceAddress) === false ? REFUSALS.addressDenied : undefined;
  return { onRequest: check, preview: check };
}
