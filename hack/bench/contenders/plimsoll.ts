import { join } from 'node:path';
import { writeOrdersSite } from '../../orders-site.ts';
import type { Contender, Site } from '../contender.ts';

const COMMAND = [process.execPath, join(import.meta.dirname, '../../../cli/main.ts')];

export function plimsollCommand({ folder, port, endpoints }: Site, policy?: object): string[] {
  const paths = writeOrdersSite(folder, port, endpoints, policy);
  return [...COMMAND, 'run', ...paths, '--workers', '1', '--admin-port', '0', '--metrics-port', '0'];
}

export const plimsoll: Contender = { name: 'Plimsoll', tools: [], configure: plimsollCommand };
