// The messages of grpc.health.v1.Health/Check. Each has one field, with the number 1.
import type * as Wire from '@bufbuild/protobuf/wire';
import { lazyPackage } from '../../platform/lazy-package.ts';
import { grpcMessageOf, withGrpcPrefix } from '../http/grpc-message.ts';

export const CHECK_METHOD = '/grpc.health.v1.Health/Check';

const SERVING_STATUSES = ['UNKNOWN', 'SERVING', 'NOT_SERVING', 'SERVICE_UNKNOWN'];

const loadWire = lazyPackage<typeof Wire>('@bufbuild/protobuf/wire', import.meta.url);

/** The body of a call that asks about `service`. The empty name stands for the whole server. */
export async function encodeCheckRequest(service: string): Promise<Buffer> {
  const { BinaryWriter, WireType } = await loadWire();
  const writer = new BinaryWriter();
  if (service !== '') writer.tag(1, WireType.LengthDelimited).string(service);
  return withGrpcPrefix(writer.finish());
}

/** The name of the status in a response's body. `undefined`: it is not one uncompressed, well-formed message. */
export async function decodeServingStatus(body: Buffer): Promise<string | undefined> {
  const { BinaryReader, WireType } = await loadWire();
  const message = grpcMessageOf(body);
  if (!message) return undefined;
  const reader = new BinaryReader(message);
  let status = 0;
  try {
    while (reader.pos < reader.len) {
      const [field, type] = reader.tag();
      if (field === 1 && type === WireType.Varint) status = reader.int32();
      else reader.skip(type, field);
    }
  } catch {
    return undefined;
  }
  return SERVING_STATUSES[status] ?? String(status);
}
