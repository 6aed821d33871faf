/** A flag for compression, and the message's length. */
const PREFIX_BYTES = 5;

/** The body of a call with one message. */
export function withGrpcPrefix(message: Uint8Array): Buffer {
  const body = Buffer.allocUnsafe(PREFIX_BYTES + message.length);
  body[0] = 0;
  body.writeUInt32BE(message.length, 1);
  body.set(message, PREFIX_BYTES);
  return body;
}

/** `undefined`: the body is not one uncompressed message. */
export function grpcMessageOf(body: Buffer): Buffer | undefined {
  const isOne = body.length >= PREFIX_BYTES && body[0] === 0 && body.readUInt32BE(1) === body.length - PREFIX_BYTES;
  return isOne ? body.subarray(PREFIX_BYTES) : undefined;
}
