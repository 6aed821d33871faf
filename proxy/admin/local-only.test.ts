import { once } from 'node:events';
import { request } from 'node:http';
import { expect } from 'chai';
import express from 'express';
import { afterEach, describe, it } from 'mocha';
import { startGateway } from '../testing/gateway.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { refuseForeign } from './local-only.ts';
import { serve } from './serve.ts';

async function statusOf(port, headers, path = '/snapshots', method = 'GET') {
  const sent = request({ host: '127.0.0.1', port, path, method, headers, agent: false }).end();
  const [response] = await once(sent, 'response');
  return response.resume().statusCode;
}

describe('the admin port', () => {
  afterEach(teardown);

  it('on loopback, answers to local names and its own page alone', async () => {
    const { adminPort } = (await startGateway([])).proxy;
    for (const host of ['localhost', 'LocalHost:8001', '127.0.0.1:19080', '127.0.0.2', '[::1]:19080']) {
      expect(await statusOf(adminPort, { host }), host).to.equal(200);
      expect(await statusOf(adminPort, { host, origin: `http://${host}` }), host).to.equal(200);
    }
    for (const host of ['shop.example', 'localhost.shop.example', '127.0.0.1.shop.example:19080', 'mylocalhost']) {
      expect(await statusOf(adminPort, { host }), host).to.equal(403);
    }
    for (const origin of ['https://shop.example', 'http://localhost:3000', 'null']) {
      expect(await statusOf(adminPort, { host: 'localhost:19080', origin }), origin).to.equal(403);
    }
    for (const path of ['/', '/overview', '/page/main.js']) {
      expect(await statusOf(adminPort, { host: 'shop.example' }, path), path).to.equal(403);
    }
    expect(await statusOf(adminPort, { origin: 'https://shop.example' }, '/explain', 'POST')).to.equal(403);
    // A browser names no Origin for an image, a script, a frame or a request whose answer the page cannot read.
    for (const site of ['cross-site', 'same-site']) {
      const statusAs = (dest) => statusOf(adminPort, { 'sec-fetch-site': site, 'sec-fetch-dest': dest }, '/overview');
      expect(await Promise.all(['image', 'iframe', 'empty', 'document'].map(statusAs))).to.eql([403, 403, 403, 200]);
    }
  });

  for (const [address, status] of Object.entries({ '::1': 403, '127.1.2.3': 403, '0.0.0.0': 200, '::': 200 })) {
    it(`configured for ${address}, answers another name with ${status}`, async () => {
      const app = express()
        .use(refuseForeign(address))
        .get('/snapshots', (_request, response) => void response.end());
      const server = await serve(async (...exchange) => app(...exchange), 'admin', 0, '127.0.0.1');
      onTeardown(() => server.close());
      expect(await statusOf(server.port, { host: 'gateway.example' })).to.equal(status);
    });
  }
});
