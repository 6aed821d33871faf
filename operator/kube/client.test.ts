import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { FakeApiServer } from '../testing/api-server.ts';
import { KubeClient } from './client.ts';
import { ApiError } from './connection.ts';
import { pathOf, RESOURCES } from './resources.ts';

describe('the API client', () => {
  const place = { namespace: 'shop', name: 'orders' };
  let api: FakeApiServer;
  let client: KubeClient;

  beforeEach(async () => {
    api = await FakeApiServer.start();
    client = new KubeClient(api.connect('our-token'));
    api.put('services', { metadata: place });
  });
  afterEach(() => api.stop());

  it('sends its token over one kept-alive connection', async () => {
    for (let i = 0; i < 5; i++) await client.get(RESOURCES.Service, place);
    expect(api.requests.map(({ client }) => client)).to.deep.equal(Array(5).fill('our-token'));
    expect(api.connections).to.equal(1);
  });

  it('reads a missing object as undefined, and deletes one without complaint', async () => {
    expect(await client.get(RESOURCES.Service, { ...place, name: 'other' })).to.equal(undefined);
    await client.delete(RESOURCES.Service, { ...place, name: 'other' }, 'uid-1');
    expect(api.seen('delete')[0].body.preconditions).to.deep.equal({ uid: 'uid-1' });
  });

  it("reports a refusal with the server's code and message", async () => {
    api.intercept = () => 403;
    const error = await client.get(RESOURCES.Service, place).catch((error) => error);
    expect(error).to.be.instanceOf(ApiError).and.include({ code: 403, message: 'refused with 403' });
  });

  const WRITES = {
    create: () => client.create(RESOURCES.Service, { metadata: { ...place, name: 'new' } }),
    replace: () => client.replace(RESOURCES.Service, { metadata: place }),
    patch: () => client.patch(RESOURCES.Service, place, {}),
    delete: () => client.delete(RESOURCES.Service, place),
  };
  for (const [verb, write] of Object.entries(WRITES)) {
    it(`after a refused ${verb}, sends only dry runs until one passes`, async () => {
      for (const code of [503, 403, 403, 503, 422]) {
        api.intercept = () => code;
        expect(await write().catch((error) => error.code)).to.equal(code);
      }
      api.intercept = () => undefined;
      await write();
      const dry = api.requests.map(({ query, body }) => Boolean(verb === 'delete' ? body.dryRun : query.dryRun));
      expect(dry).to.deep.equal([false, false, true, true, true, true, false]);
    });
  }

  it('labels merge patches and server-side applies as such', async () => {
    await client.patch(RESOURCES.Service, place, {});
    await client.apply(RESOURCES.Service, { metadata: place });
    const [merge, apply] = api.seen('patch');
    expect(merge.headers['content-type']).to.equal('application/merge-patch+json');
    expect(apply.headers['content-type']).to.equal('application/apply-patch+yaml');
    expect(apply.query).to.include({ force: 'true', fieldManager: 'plimsoll' });
    expect(apply.body).to.include({ apiVersion: 'v1', kind: 'Service' });
  });

  it('gives up on a server that does not answer', async () => {
    api.intercept = () => new Promise(() => {});
    const error = await client.get(RESOURCES.Service, place, 50).catch((error) => error);
    expect(String(error)).to.contain('took over 50 ms');
  });

  it('keeps a name inside its path segment', () => {
    expect(pathOf(RESOURCES.Secret, { namespace: 'a', name: '../b?c' })).to.equal(
      '/api/v1/namespaces/a/secrets/..%2Fb%3Fc',
    );
  });
});
