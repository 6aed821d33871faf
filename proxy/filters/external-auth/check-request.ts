// envoy.service.auth.v3.CheckRequest. A comment gives the name of a field where the code does not.
import { isUtf8 } from 'node:buffer';
import type { BinaryWriter } from '@bufbuild/protobuf/wire';
import { createWriter, DELIMITED, VARINT } from './protobuf.ts';

const NON_ASCII = /[\x80-\xff]/;

/** One for all messages, so that its buffer is allocated once. */
let writer: BinaryWriter;

/** Its strings are latin1, as in a head. */
export interface CheckRequest {
  readonly id: string;
  /** By `Date.now()`. */
  readonly time: number;
  readonly sourceAddress: string;
  readonly localPort: number;
  readonly serverName: string | undefined;
  readonly method: string;
  readonly scheme: string;
  readonly host: string;
  /** With the query. */
  readonly path: string;
  readonly headers: ReadonlyMap<string, string>;
  /** Of the body, or -1. */
  readonly size: number;
  readonly body: Buffer | undefined;
}

/** Begins a nested message, which `join` ends. */
function begin(field: number): void {
  writer.tag(field, DELIMITED).fork();
}

/** A server refuses a whole message over one string that is not UTF-8, so such bytes become U+FFFD. */
function writeText(field: number, latin1: string): void {
  writer.tag(field, DELIMITED).string(NON_ASCII.test(latin1) ? Buffer.from(latin1, 'latin1').toString() : latin1);
}

function writeAscii(field: number, text: string): void {
  writer.tag(field, DELIMITED).string(text);
}

function writePeer(field: number, address: string, port: number): void {
  begin(field);
  begin(1); // address
  begin(1); // socket_address
  writeAscii(2, address); // address
  writer.tag(3, VARINT).uint32(port).join().join().join(); // port_value
}

function writeHttpRequest({ id, method, headers, path, host, scheme, size, body }: CheckRequest): void {
  writeAscii(1, id);
  writeAscii(2, method);
  for (const [name, value] of headers) {
    begin(3); // headers
    writeAscii(1, name);
    writeText(2, value);
    writer.join();
  }
  writeText(4, path);
  writeText(5, host);
  writeAscii(6, scheme);
  if (size !== 0) writer.tag(9, VARINT).int64(size);
  if (!body) return;
  const isText = isUtf8(body);
  writer.tag(11, DELIMITED).bytes(isText ? body : Buffer.from(body.toString())); // body
  if (!isText) writer.tag(12, DELIMITED).bytes(body); // raw_body
}

export function encodeCheckRequest(request: CheckRequest): Uint8Array {
  writer ??= createWriter();
  begin(1); // attributes
  writePeer(1, request.sourceAddress, 0); // source
  writePeer(2, '', request.localPort); // destination
  begin(4); // request
  begin(1); // time
  writer.tag(1, VARINT).uint32(Math.floor(request.time / 1000)); // seconds
  writer.tag(2, VARINT).uint32((request.time % 1000) * 1e6); // nanos
  writer.join();
  begin(2); // http
  writeHttpRequest(request);
  writer.join().join();
  if (request.serverName !== undefined) {
    begin(12); // tls_session
    writeText(1, request.serverName); // sni
    writer.join();
  }
  const message = writer.join().finish();
  // Its buffer has grown to hold the body, and never shrinks.
  if (request.body) writer = createWriter();
  return message;
}
