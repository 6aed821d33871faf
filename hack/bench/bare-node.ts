// The least that can pass the load on with Node's own modules: no routing, policy, limits, back-pressure or checks.
import http2 from 'node:http2';
import net from 'node:net';
import type { HeaderBlock } from '../../proxy/http2/heads.ts';

const [protocol, listenPort, host, port] = process.argv.slice(2);
const ignore = (): void => {};

function grpcServer(): net.Server {
  const backend = http2.connect(`http://${host}:${port}`);
  return http2.createServer().on('stream', (client: http2.ServerHttp2Stream, ...[, , request]: HeaderBlock) => {
    let message: Buffer;
    client.on('error', ignore).on('data', (chunk: Buffer) => (message = chunk));
    client.on('end', () => {
      if (client.closed) return;
      backend
        .request(request)
        .on(
          'response',
          (...[, , head]: HeaderBlock) => client.closed || client.respond(head, { waitForTrailers: true }),
        )
        .on('data', (chunk: Buffer) => client.closed || client.write(chunk))
        .on('trailers', (trailers) => client.on('wantTrailers', () => client.sendTrailers(trailers)))
        .on('end', () => client.end())
        .end(message);
    });
  });
}

function tcpServer(): net.Server {
  const buffer = Buffer.allocUnsafeSlow(64 * 1024);
  const writes: (readonly [net.Socket, string | Buffer])[] = [];
  const flush = (): void => {
    for (const [socket, data] of writes.splice(0)) socket.write(data, 'latin1');
  };
  const write = (socket: net.Socket, data: string | Buffer): true => {
    if (writes.push([socket, data]) === 1) setImmediate(flush);
    return true;
  };
  return net.createServer({ noDelay: true }, (client) => {
    const onread = { buffer, callback: (length: number) => write(client, buffer.toString('latin1', 0, length)) };
    const backend = net.connect({ host, port: Number(port), noDelay: true, onread }).on('error', ignore);
    client.on('data', (chunk: Buffer) => write(backend, chunk));
    client.on('error', ignore).on('close', () => backend.destroy());
  });
}

(protocol === 'gRPC' ? grpcServer : tcpServer)().listen(Number(listenPort), '127.0.0.1');
