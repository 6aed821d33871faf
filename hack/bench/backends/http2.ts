// Answers each HTTP/2 request with the same frames. `node:http2` would be slower than the proxies in front of it.
// It reads only frame headers, and needs no flow control because all replies in flight fit in the first window.
import { createServer, type Socket } from 'node:net';
import type { BackendSettings } from '../backend.ts';
import { ENDPOINT_HEADER, FORBIDDEN, grpcMessage } from '../client.ts';

const { endpoints, replyBytes, protocol, authorizes } = JSON.parse(process.argv[2]!) as BackendSettings;

const [DATA, HEADERS, SETTINGS, PING, WINDOW_UPDATE] = [0, 1, 4, 6, 8];
const [END_STREAM, ACK, END_HEADERS] = [1, 1, 4];
const [PREFACE_BYTES, HEADER_BYTES] = [24, 9];
/** HPACK's indexed fields: `:status: 200`, and the newest entry of the dynamic table. */
const [STATUS_200, NEWEST] = [0x88, 0xbe];
const WINDOW_STEP = 16_384;
/** Framed `CheckResponse`s, whose status is OK or PERMISSION_DENIED. */
const ALLOWED = Buffer.from([0, 0, 0, 0, 2, 0x0a, 0]);
const DENIED = Buffer.from([0, 0, 0, 0, 4, 0x0a, 2, 0x08, 7]);

function frame(type: number, flags: number, payload: Uint8Array | number[] = []): Buffer {
  const bytes = Buffer.from([0, 0, 0, type, flags, 0, 0, 0, 0, ...payload]);
  bytes.writeUIntBE(payload.length, 0, 3);
  return bytes;
}

/** A literal field that enters the dynamic table. */
function literal(name: string, value: string): number[] {
  return [0x40, name.length, ...Buffer.from(name), value.length, ...Buffer.from(value)];
}

/** A connection's first reply fills the table, and later ones refer to it, as a real server's do. */
function replyFrames(address: string, first: boolean): Buffer[] {
  const grpc = protocol === 'gRPC';
  const type = grpc ? 'application/grpc' : 'text/plain';
  const newer = grpc ? 1 : 0;
  const fields = first
    ? [...literal('content-type', type), ...literal(ENDPOINT_HEADER, address)]
    : [NEWEST + newer + 1, NEWEST + newer];
  const head = frame(HEADERS, END_HEADERS, [STATUS_200, ...fields]);
  if (!grpc) return [head, frame(DATA, END_STREAM, Buffer.alloc(replyBytes, 'x'))];
  const trailers = frame(HEADERS, END_HEADERS | END_STREAM, first ? literal('grpc-status', '0') : [NEWEST]);
  return [head, frame(DATA, 0, authorizes ? ALLOWED : grpcMessage(replyBytes)), trailers];
}

function serve(socket: Socket, address: string): void {
  const later = replyFrames(address, false);
  let next = replyFrames(address, true);
  let input: Buffer = Buffer.alloc(0);
  let at = PREFACE_BYTES;
  let received = 0;
  socket.on('error', () => {}).write(frame(SETTINGS, 0));
  socket.on('data', (chunk: Buffer) => {
    input = input.length > 0 ? Buffer.concat([input, chunk]) : chunk;
    const frames: Buffer[] = [];
    const streams: number[] = [];
    const send = (bytes: Buffer, stream = 0): void => void (frames.push(bytes), streams.push(stream));
    while (at + HEADER_BYTES <= input.length) {
      const [length, type, flags] = [input.readUIntBE(at, 3), input[at + 3]!, input[at + 4]!];
      const end = at + HEADER_BYTES + length;
      if (end > input.length) break;
      if (type === DATA) received += length;
      // A refusal is asked for alone, so the next reply is its own.
      if (authorizes && type === DATA && input.subarray(at, end).includes(FORBIDDEN))
        next = next.with(1, frame(DATA, 0, DENIED));
      if (type === SETTINGS && !(flags & ACK)) send(frame(SETTINGS, ACK));
      if (type === PING && !(flags & ACK)) send(frame(PING, ACK, input.subarray(at + HEADER_BYTES, end)));
      if ((type === DATA || type === HEADERS) && flags & END_STREAM) {
        for (const bytes of next) send(bytes, input.readUInt32BE(at + 5));
        next = later;
      }
      at = end;
    }
    for (; received >= WINDOW_STEP; received -= WINDOW_STEP) send(frame(WINDOW_UPDATE, 0, [0, 0, WINDOW_STEP >> 8, 0]));
    [input, at] = [input.subarray(at), Math.max(0, at - input.length)];

    const output = Buffer.concat(frames);
    let offset = 0;
    frames.forEach(({ length }, index) => {
      output.writeUInt32BE(streams[index]!, offset + 5);
      offset += length;
    });
    if (offset > 0) socket.write(output);
  });
}

for (const address of endpoints.addresses) {
  createServer({ noDelay: true }, (socket) => serve(socket, address)).listen(endpoints.port, address);
}
