import { once } from 'node:events';
import { get } from 'node:http';
import { connect, createServer } from 'node:http2';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { freePorts } from '../../platform/testing/free-port.ts';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { ingress, secret, service } from '../migrate/testing/objects.ts';
import { Sandbox } from '../testing/sandbox.ts';

describe('plimsoll migrate', () => {
  let box, backend;
  beforeEach(async () => {
    box = new Sandbox();
    backend = createServer(({ headers }, response) => {
      response.writeHead(200, { 'content-type': 'application/grpc', 'x-subject': headers['ssl-client-subject-dn'] });
      response.end();
    });
    await once(backend.listen(0, '127.0.0.1'), 'listening');
  });
  afterEach(async () => {
    await box.close();
    backend.close();
  });

  async function migrateAndRun(items) {
    box.write({ 'in.json': JSON.stringify({ kind: 'List', items }) });
    const { code, stdout } = await box.plimsoll(['migrate', 'in.json', '-o', 'json']).ended;
    expect(code).to.equal(0);
    const [list, ports] = [JSON.parse(stdout), await freePorts(2)];
    for (const [index, listener] of list.items.find(({ kind }) => kind === 'Gateway').spec.listeners.entries())
      listener.port = ports[index];
    box.write({ 'out.json': JSON.stringify(list) });
    const running = box.plimsoll(['run', '.', '--admin-port', '0', '--metrics-port', '0', '--workers', '1']);
    await running.until(() => running.stderr.includes('"serving"'));
    return ports;
  }

  it('redirects to HTTPS behind a trusted proxy, unless that says the client used it', async () => {
    const { cert, key } = await selfSigned('web.test');
    const data = { 'use-forwarded-headers': 'true', 'proxy-real-ip-cidr': '127.0.0.0/8' };
    const items = [
      ingress('web', { '/': 'a' }, {}, { tls: [{ hosts: ['web.test'], secretName: 'cert' }] }),
      ...service('a', [await box.serve((_request, response) => response.end())]),
      secret('cert', { 'tls.crt': cert, 'tls.key': key }),
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'ingress-nginx-controller' }, data },
    ];
    const [port] = await migrateAndRun(items);
    async function status(headers) {
      const request = get({ host: '127.0.0.1', port, agent: false, headers: { host: 'web.test', ...headers } });
      return (await once(request, 'response'))[0].resume().statusCode;
    }
    expect(await status({ 'x-forwarded-proto': 'https' })).to.equal(200);
    expect(await status({ 'x-forwarded-proto': 'http' })).to.equal(308);
    expect(await status({})).to.equal(308);
  });

  it('serves gRPC only to clients with a certificate', async () => {
    const [server, client] = await Promise.all([selfSigned('rpc.test'), selfSigned('ana')]);
    const annotations = { 'backend-protocol': 'GRPC', 'auth-tls-secret': 'shop/ca' };
    const items = [
      ingress('rpc', { '/': 'a' }, annotations, { tls: [{ hosts: ['rpc.test'], secretName: 'cert' }] }),
      ...service('a', [backend.address().port]),
      secret('cert', { 'tls.crt': server.cert, 'tls.key': server.key }),
      secret('ca', { 'ca.crt': client.cert }),
    ];
    const ports = await migrateAndRun(items);

    async function call(origin, credentials = {}) {
      const session = connect(origin, { servername: 'rpc.test', rejectUnauthorized: false, ...credentials });
      const head = { ':method': 'POST', ':authority': 'rpc.test', ':path': '/shop.Cart/Get' };
      const stream = session.on('error', () => {}).request({ ...head, 'content-type': 'application/grpc' });
      const headers = await new Promise<any>((resolve) =>
        stream
          .on('response', resolve)
          .on('error', () => {})
          .on('close', () => resolve(undefined))
          .end(),
      );
      session.destroy();
      return headers ? (headers['x-subject'] ?? headers[':status']) : 'refused';
    }
    expect(await call(`https://127.0.0.1:${ports[1]}`, { cert: client.cert, key: client.key })).to.equal('CN=ana');
    expect(await call(`https://127.0.0.1:${ports[1]}`)).to.equal('refused');
    expect(await call(`http://127.0.0.1:${ports[0]}`)).to.equal(308);
  });

  it('quotes text that Kubernetes would read as something else, and exits with 2 if there is no Ingress', async () => {
    const snippet = 'more_set_headers "A: on" "B: 0o17";';
    const input = JSON.stringify(ingress('x', { '/': 'a' }, { 'configuration-snippet': snippet }));
    const [printed, empty] = await Promise.all(
      [input, JSON.stringify(service('a')[0])].map((text) => box.plimsoll(['migrate', '-'], text).ended),
    );
    expect(printed.stdout).to.include('value: "on"').and.include('value: "0o17"');
    expect([printed.code, empty.code]).to.eql([0, 2]);
  });
});
