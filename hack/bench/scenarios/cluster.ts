import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathWith } from '../../tool.ts';
import { ROOT } from '../dist.ts';

export interface ClusterOptions {
  readonly rounds: number;
  readonly routes: number;
  /** In seconds, like `patience`. */
  readonly churn: number;
  readonly patience: number;
}

/** Runs ../cluster/main.ts on the node of a new cluster. Not on kind: Traefik and the backend run beside the pods. */
export function cluster(options: ClusterOptions): Promise<string> {
  if (options.routes < 100) throw new Error('--routes must be 100 or more');
  const PATH = pathWith('haproxy', 'traefik');
  const env = { PLIMSOLL_CLUSTER: 'bench', ...process.env, PLIMSOLL_CLUSTER_DRIVER: 'node', PATH };
  const run = (...args: string[]): unknown => execFileSync(join(ROOT, 'hack/cluster'), args, { env, stdio: 'inherit' });
  run('up');
  try {
    run('exec', process.execPath, join(import.meta.dirname, '../cluster/main.ts'), JSON.stringify(options));
  } finally {
    run('down');
  }
  // It has printed its own report, so that a late failure loses none of it.
  return Promise.resolve('');
}
