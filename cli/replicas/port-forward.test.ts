import { KubeConfig } from '@kubernetes/client-node';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { onTeardown, teardown } from '../../proxy/testing/teardown.ts';
import { startProxyPods } from '../testing/proxy-pods.ts';
import { Sandbox } from '../testing/sandbox.ts';
import { askAdmin } from './admin-request.ts';
import { forwardAdminPort } from './port-forward.ts';

describe('a forwarded admin port', () => {
  let box;
  beforeEach(() => (box = new Sandbox()));
  afterEach(() => Promise.all([box.close(), teardown()]));

  async function forward(handler) {
    const api = await startProxyPods(box, { a: { adminPort: await box.serve(handler) } });
    const config = new KubeConfig();
    config.loadFromFile(box.path('kubeconfig'));
    const admin = forwardAdminPort(config, 'shop', 'a');
    onTeardown(() => admin.agent.destroy());
    return { api, admin };
  }

  it('keeps one connection, which does not grow with its use', async () => {
    const { api, admin } = await forward((_, response) => response.end());
    const listeners = [];
    admin.agent.on('free', (socket) => listeners.push(socket.listenerCount('error')));
    for (let sent = 0; sent < 5; sent++) await askAdmin(admin, '/');
    expect([api.forwarded.length, new Set(listeners).size]).to.eql([1, 1]);
  });

  it('asks again if a kept connection closes, but not if a new one does', async () => {
    const script = ['answer', 'close', 'answer', 'close', 'close'];
    const { api, admin } = await forward(({ socket }, response) =>
      script.shift() === 'answer' ? response.end() : socket.destroy(),
    );
    const ask = () => askAdmin(admin, '/').then(({ status }) => status, String);
    expect([await ask(), await ask(), await ask()]).to.eql([200, 200, 'Error: socket hang up']);
    expect(api.forwarded).to.have.length(3);
  });

  it('does not ask again once it has been closed at this end', async () => {
    const { api, admin } = await forward(({ url }, response) => (url === '/' ? response.end() : admin.agent.destroy()));
    await askAdmin(admin, '/');
    expect(await askAdmin(admin, '/hang').catch(String)).to.equal('Error: socket hang up');
    expect(api.forwarded).to.have.length(1);
  });
});
