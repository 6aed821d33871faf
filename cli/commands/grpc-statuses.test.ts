import { Client, credentials, status } from '@grpc/grpc-js';
import { expect } from 'chai';
import { after, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { gateway, service } from '../testing/manifests.ts';
import { Sandbox } from '../testing/sandbox.ts';

const orders = { name: 'orders', port: 80 };
const unknown = { type: 'ExtensionRef', extensionRef: { group: 'a.test', kind: 'Auth', name: 'a' } };
const RULES = {
  Absent: [{}, 'UNIMPLEMENTED'],
  Empty: [{ backendRefs: [] }, 'UNIMPLEMENTED'],
  Filtered: [{ filters: [{ type: 'ResponseHeaderModifier', responseHeaderModifier: {} }] }, 'UNIMPLEMENTED'],
  Invalid: [{ backendRefs: [{ name: 'missing', port: 80 }] }, 'UNAVAILABLE'],
  Weightless: [{ backendRefs: [{ ...orders, weight: 0 }] }, 'UNAVAILABLE'],
  Refused: [{ backendRefs: [orders], filters: [unknown] }, 'UNAVAILABLE'],
};

describe("a GRPCRoute's rule that reaches no pod", () => {
  let box, client;
  after(() => {
    client?.close();
    return box.close();
  });

  it('answers UNIMPLEMENTED if it names no backend, and else UNAVAILABLE', async () => {
    box = new Sandbox();
    const port = await freePort();
    const rules = Object.entries(RULES).map(([method, [rule]]) => ({ matches: [{ method: { method } }], ...rule }));
    const route = {
      apiVersion: 'gateway.networking.k8s.io/v1',
      kind: 'GRPCRoute',
      metadata: { name: 'shop' },
      spec: { parentRefs: [{ name: 'public' }], rules },
    };
    box.write({ 'all.yaml': gateway('public', port) + service(), 'route.json': JSON.stringify(route) });
    const plimsoll = box.plimsoll(['run', '.', '--admin-port', '0', '--metrics-port', '0', '--workers', '1']);
    await plimsoll.until(() => plimsoll.stderr.includes('"serving"}'));

    client = new Client(`127.0.0.1:${port}`, credentials.createInsecure(), { 'grpc.enable_http_proxy': 0 });
    const same = (bytes) => bytes;
    for (const [method, [, expected]] of Object.entries(RULES)) {
      const error = await new Promise((resolve) => {
        client.makeUnaryRequest(`/shop.Orders/${method}`, same, same, Buffer.alloc(0), resolve);
      });
      expect(status[error.code], method).to.equal(expected);
      expect(error.details, method).to.match(/rule has no backend|no valid backend/);
    }
  });
});
