import { execFile } from 'node:child_process';
import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { GRPC_HEADERS, GRPC_PATH, grpcMessage, type RequestHeaders } from './client.ts';
import { ON_LOAD_CORE, type Protocol } from './contender.ts';

export interface Load {
  readonly url: string;
  readonly protocol?: Protocol;
  /** Sent in turn. Over HTTP/2 only the first is. */
  readonly requests: readonly RequestHeaders[];
  /** Over HTTP/2, the streams of all connections together. */
  readonly connections: number;
  readonly replyBytes: number;
  readonly seconds: number;
  /** Requests a second, for HTTP/1.1. Default: as many as are answered. */
  readonly rate?: number;
}

export interface LoadResult {
  readonly requests: number;
  readonly bytes: number;
  readonly seconds: number;
  /** NaN over HTTP/2, like `maxMs`. */
  readonly p99Ms: number;
  readonly maxMs: number;
  /** Replies of 400 and above, socket errors and timeouts. */
  readonly failures: number;
}

const STREAMS_PER_CONNECTION = 8;

export function scratchFolder(): ReturnType<typeof mkdtempDisposableSync> {
  return mkdtempDisposableSync(join(tmpdir(), 'plimsoll-bench-'));
}

export function loadToolFor(protocol: Protocol | undefined): 'h2load' | 'wrk' {
  return protocol === 'HTTP/2' || protocol === 'gRPC' ? 'h2load' : 'wrk';
}

async function onLoadCore(...command: string[]): Promise<string> {
  const [program, ...pinning] = ON_LOAD_CORE;
  return (await promisify(execFile)(program!, [...pinning, ...command])).stdout;
}

export function requestText(url: string, { ':path': path = '/', ...headers }: RequestHeaders): string {
  const lines = Object.entries({ host: new URL(url).host, ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  return `GET ${path} HTTP/1.1\r\n${lines.join('')}\r\n`;
}

async function wrk({ url, requests, connections, seconds, rate = 0 }: Load, file: string): Promise<LoadResult> {
  writeFileSync(file, requests.map((headers) => requestText(url, headers)).join(''));
  const options = ['--threads=1', `--connections=${connections}`, `--duration=${seconds}s`];
  const script = `--script=${join(import.meta.dirname, 'wrk.lua')}`;
  const output = await onLoadCore('wrk', ...options, script, url, '--', file, String(rate));
  return JSON.parse(output.slice(output.lastIndexOf('{'))) as LoadResult;
}

async function h2load({ url, protocol, requests, connections, seconds }: Load, file: string): Promise<LoadResult> {
  const grpc = protocol === 'gRPC';
  writeFileSync(file, grpcMessage(100));
  const output = await onLoadCore(
    'h2load',
    `--clients=${connections / STREAMS_PER_CONNECTION}`,
    `--max-concurrent-streams=${STREAMS_PER_CONNECTION}`,
    `--duration=${seconds}`,
    ...Object.entries({ ...requests[0], ...(grpc && GRPC_HEADERS) }).map((field) => `--header=${field.join(': ')}`),
    ...(grpc ? [`--data=${file}`, new URL(GRPC_PATH, url).href] : [url]),
  );
  if (!/^Application protocol: h2c?$/m.test(output)) throw new Error(`${url} did not speak HTTP/2:\n${output}`);
  const count = (label: string): number => Number(new RegExp(`(\\d+)\\)? ${label}`).exec(output)![1]);
  const failures = ['failed', 'errored', 'timeout', '3xx', '4xx', '5xx'].reduce((sum, label) => sum + count(label), 0);
  return { requests: count('succeeded'), bytes: count('data'), seconds, p99Ms: NaN, maxMs: NaN, failures };
}

/** Throws at any bad response. A failed gRPC call has status 200, and shows by its missing body. */
export async function applyLoad(load: Load): Promise<LoadResult> {
  using folder = scratchFolder();
  const result = await { wrk, h2load }[loadToolFor(load.protocol)](load, join(folder.path, 'requests'));
  if (result.requests === 0 || result.failures > 0 || result.bytes < result.requests * load.replyBytes) {
    throw new Error(`${load.url} gave bad responses: ${JSON.stringify(result)}`);
  }
  return result;
}
