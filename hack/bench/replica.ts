import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createServer, type TLSSocket } from 'node:tls';
import { CONTROLLER_NAME } from '../../operator/translate/translation.ts';
import { Translator } from '../../operator/translate/translator.ts';
import { freePort } from '../../platform/testing/free-port.ts';
import { encode, encodeEntries } from '../../snapshot/wire.ts';
import { type LocalServer } from '../local-server.ts';
import type { Endpoints } from '../orders-site.ts';
import { pathWith } from '../tool.ts';
import { startBackend, startServer } from './backend.ts';
import { certificate } from './certificate.ts';
import { ON_PROXY_CORE, usesTls, type Protocol } from './contender.ts';
import { objectsOf } from './contenders/plimsoll.ts';
import { PLIMSOLL } from './dist.ts';
import { loadToolFor, scratchFolder } from './load.ts';
import { asInputs, gatewayClass, type Manifest } from './objects.ts';

export const REPLY_BYTES = 100;

export interface Replica {
  readonly proxy: LocalServer;
  /** The lines for what these objects change. */
  translate(objects: readonly Manifest[]): Buffer[];
  /** Does not wait for them to apply. */
  publish(lines: readonly Buffer[]): void;
}

/** `plimsoll proxy` with one worker, as a pod runs it, serving the orders site and `more`. We stand in for its operator. */
export async function startReplica(
  running: AsyncDisposableStack,
  endpoints: Endpoints,
  more: readonly Manifest[] = [],
  protocol: Protocol = 'HTTP',
): Promise<Replica> {
  process.env.PATH = pathWith(loadToolFor(protocol), 'haproxy');
  const { path: folder } = running.use(scratchFolder());
  running.use(await startBackend(folder, endpoints, { protocol, replyBytes: REPLY_BYTES }));
  const port = await freePort();
  const translator = new Translator({ inCluster: true });
  let stream: TLSSocket;
  let sequence = 0;

  function translate(objects: readonly Manifest[]): Buffer[] {
    return [...translator.apply(asInputs(objects)).deltas.values()].flatMap(encodeEntries);
  }

  function publish(lines: readonly Buffer[]): void {
    const full = ++sequence === 1;
    const commit = { sequence, lines: lines.length, version: String(sequence), full, positions: {} };
    stream.write(Buffer.concat([...lines, Buffer.from(encode({ type: 'commit', ...commit }))]));
  }

  const operator = createServer({ ...certificate(), noDelay: true }, (socket) => {
    // Answering each of its lines keeps the stream alive.
    stream = socket.on('error', () => {}).on('data', () => socket.write(encode({ type: 'heartbeat' })));
    const site = objectsOf({ folder, port, endpoints, protocol });
    publish(translate([gatewayClass('plimsoll', CONTROLLER_NAME), ...site, ...more]));
  });
  await once(running.use(operator).listen(0, '127.0.0.1'), 'listening');

  const files = {
    config: 'dataplane: { config: { workers: 1 } }',
    'ca-file': certificate().cert,
    'token-file': 'none',
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const options = [
    `--operator=127.0.0.1:${(operator.address() as AddressInfo).port}`,
    '--operator-name=localhost',
    ...Object.keys(files).map((name) => `--${name}=${join(folder, name)}`),
  ];
  const command = [...ON_PROXY_CORE, ...PLIMSOLL, 'proxy', ...options];
  const url = `${usesTls(protocol) ? 'https' : 'http'}://127.0.0.1:${port}/`;
  return { proxy: running.use(await startServer(url, command, protocol)), translate, publish };
}
