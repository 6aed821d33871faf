import type * as Http2 from 'node:http2';

/** Loaded at first use, so that a worker that speaks only HTTP/1.1 does not hold it in memory. */
export function nodeHttp2(): typeof Http2 {
  return process.getBuiltinModule('node:http2');
}

/** For `error` events, each of which is followed by a `close`. */
export function ignore(): void {}
