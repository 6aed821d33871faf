import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ON_LOAD_CORE } from './contender.ts';

export interface Load {
  readonly url: string;
  readonly headers: Record<string, string>;
  readonly connections: number;
  readonly seconds: number;
}

/** As wrk.lua prints it. */
export interface LoadResult {
  readonly requests: number;
  readonly bytes: number;
  readonly seconds: number;
  readonly p99Ms: number;
  /** Replies of 400 and above. */
  readonly badStatuses: number;
  readonly socketErrors: number;
}

export async function wrk({ url, headers, connections, seconds }: Load): Promise<LoadResult> {
  const [program, ...pinning] = ON_LOAD_CORE;
  const { stdout } = await promisify(execFile)(program!, [
    ...pinning,
    'wrk',
    '--threads=1',
    `--connections=${connections}`,
    `--duration=${seconds}s`,
    `--script=${join(import.meta.dirname, 'wrk.lua')}`,
    ...Object.entries(headers).map(([name, value]) => `--header=${name}: ${value}`),
    url,
  ]);
  return JSON.parse(stdout.slice(stdout.lastIndexOf('{'))) as LoadResult;
}
