import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { onTeardown } from '../../testing/teardown.ts';

export const AUTHORIZATION = loadSync(`${import.meta.dirname}/ext-authz.proto`, { longs: Number })[
  'envoy.service.auth.v3.Authorization'
];

/** A gRPC server of ext_authz. `decide` gives a CheckResponse, a Buffer to send in its place, or nothing to hang. */
export async function startAuthServer(decide, credentials = ServerCredentials.createInsecure()) {
  const server = new Server();
  const { Check } = AUTHORIZATION;
  const responseSerialize = (response) => (Buffer.isBuffer(response) ? response : Check.responseSerialize(response));
  const seen = [];
  server.addService(
    { Check: { ...Check, responseSerialize } },
    {
      Check(call, done) {
        seen.push(call.request.attributes);
        const response = decide(call.request.attributes.request.http, call);
        if (response) done(null, response);
      },
    },
  );
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', credentials);
  const stop = () => server.forceShutdown();
  onTeardown(stop);
  return { seen, stop, endpoint: { name: 'ns/auth', address: '127.0.0.1', port } };
}
