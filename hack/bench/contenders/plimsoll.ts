import { join } from 'node:path';
import { writeOrdersSite } from '../../orders-site.ts';
import type { Contender } from '../contender.ts';

const COMMAND = [process.execPath, join(import.meta.dirname, '../../../cli/main.ts')];

export const plimsoll: Contender = {
  name: 'Plimsoll',
  tools: [],
  configure({ folder, port, endpoints }) {
    const paths = writeOrdersSite(folder, port, endpoints);
    return [...COMMAND, 'run', ...paths, '--workers', '1', '--admin-port', '0', '--metrics-port', '0'];
  },
};
