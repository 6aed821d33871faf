import type { ExternalName } from '../../snapshot/types.ts';

const MAX_LISTED = 8;

/** For `explain` and the live page. */
export function describeName({ name, addresses = [], problem }: ExternalName): string {
  const more = addresses.length > MAX_LISTED ? ` and ${addresses.length - MAX_LISTED} more` : '';
  const listed = addresses.length > 0 ? `is ${addresses.slice(0, MAX_LISTED).join(', ')}${more}` : 'has no endpoints';
  return `${name} ${listed}${problem ? ` (${problem})` : ''}`;
}
