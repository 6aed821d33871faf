import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { pino } from 'pino';
import { freePort } from '../../platform/testing/free-port.ts';
import { Secret } from '../../snapshot/secret.ts';
import { SESSION_KEYS } from '../../snapshot/session-keys.ts';
import { loadDataplaneConfig } from '../runtime/config.ts';
import { startProxy } from '../runtime/proxy.ts';
import { KEY } from './replica.ts';
import { fullUpdate, LISTENER } from './snapshots.ts';
import { onTeardown } from './teardown.ts';

/** A real proxy with its worker threads. Without `entries`, it has no snapshot yet. */
export async function startGateway(entries, { key = KEY, operator, accessLogFd, dns, ...settings } = {}) {
  const [logged, logLines] = [[], []];
  const write = (line) => logged.push(logLines[logLines.push(JSON.parse(line)) - 1].msg);
  const log = pino({}, { write });
  const config = { ...loadDataplaneConfig(undefined), workers: 1, drainMs: 0, ...settings };
  const proxy = await startProxy({
    config,
    log,
    address: '127.0.0.1',
    adminPort: 0,
    metricsPort: 0,
    operator,
    accessLogFd,
    dns,
  });
  const port = await freePort();
  let drained;
  const gateway = {
    proxy,
    port,
    logged,
    logLines,
    drain: () => (drained ??= proxy.drain()),
    async load(next, secrets) {
      const [failure] = await gateway.tryLoad(next, secrets);
      if (failure) throw new Error(`cannot listen on port ${failure.port}: ${failure.message}`);
    },
    /** Resolves to the ports that it could not open. */
    tryLoad(next, secrets = {}) {
      const keys = key ? { [SESSION_KEYS]: new Secret(key) } : {};
      return proxy.apply(fullUpdate([{ name: LISTENER, port, protocol: 'HTTP' }, ...next], { ...keys, ...secrets }));
    },
    /** Each request has a connection of its own unless it names an agent, so requests spread over the workers. */
    open(path = '/', { jar, headers, tls, ...options } = {}) {
      const all = {
        host: '127.0.0.1',
        port,
        path,
        agent: false,
        headers: { ...jar?.headers, ...headers },
        ...tls,
        ...options,
      };
      return (tls ? https : http).request(all).on('error', () => {});
    },
    async send(path, { body, ...options } = {}) {
      const [response] = await once(gateway.open(path, options).end(body), 'response');
      const { statusCode: status, headers, socket } = response;
      const certificate = socket.getPeerCertificate?.();
      const bytes = await buffer(response);
      options.jar?.store(headers['set-cookie']);
      return { status, headers, bytes, certificate, pod: headers['x-pod'], cookies: headers['set-cookie'] ?? [] };
    },
    probe: (path) => fetch(`http://127.0.0.1:${proxy.metricsPort}${path}`),
    async gauge(name, service) {
      const metrics = await (await gateway.probe('/metrics')).text();
      return Number(new RegExp(`^plimsoll_${name}{service="${service}"} (\\S+)`, 'm').exec(metrics)?.[1]);
    },
    inFlight: (service) => gateway.gauge('requests_in_flight', `ns/${service}`),
  };
  onTeardown(gateway.drain);
  if (entries) await gateway.load(entries);
  return gateway;
}
