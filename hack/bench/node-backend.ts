// The backend for what HAProxy cannot answer by itself: a large body, or gRPC's trailers.
import http from 'node:http';
import http2 from 'node:http2';
import { ENDPOINT_HEADER, grpcMessage } from './client.ts';

const [protocol, replyBytes, port, ...addresses] = process.argv.slice(2);
const body = protocol === 'gRPC' ? grpcMessage(Number(replyBytes)) : Buffer.alloc(Number(replyBytes), 'x');

function grpcServer(address: string): http2.Http2Server {
  return http2.createServer().on('stream', (stream: http2.ServerHttp2Stream) => {
    stream.on('error', () => {}).on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' }));
    stream.resume().on('end', () => {
      if (stream.closed) return;
      stream.respond({ 'content-type': 'application/grpc', [ENDPOINT_HEADER]: address }, { waitForTrailers: true });
      stream.end(body);
    });
  });
}

function httpServer(address: string): http.Server {
  const headers = { 'content-type': 'text/plain', 'content-length': body.length, [ENDPOINT_HEADER]: address };
  return http.createServer({ keepAliveTimeout: 0 }, (_, response) => response.writeHead(200, headers).end(body));
}

for (const address of addresses) (protocol === 'gRPC' ? grpcServer : httpServer)(address).listen(Number(port), address);
