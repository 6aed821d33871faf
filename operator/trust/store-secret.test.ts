import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { STORE_CREDENTIALS, storeCredentialsFor } from '../../snapshot/store-credentials.ts';
import { Publisher } from '../publish/publisher.ts';
import { StoreSecret } from './store-secret.ts';
import { TrustCluster } from './testing/cluster.ts';

const URL = 'rediss://valkey.example';

describe("the rate limit store's Secret", () => {
  let cluster: TrustCluster;
  beforeEach(async () => (cluster = await TrustCluster.start()));
  afterEach(() => cluster.stop());

  const store = (data) => cluster.api.put('secrets', { metadata: { namespace: 'system', name: 'valkey' }, data });
  async function start() {
    const dataplane = { rateLimit: { existingSecret: 'valkey' }, config: { rate_limit: { url: URL } } };
    const secret = cluster.add(StoreSecret, 'a', { dataplane });
    await secret.start();
    const publisher = new Publisher({
      positions: () => ({}),
      sessionKeysFor: () => undefined,
      storeCredentials: () => secret.credentials,
    });
    secret.onChange(() => publisher.keysChanged());
    publisher.update({ plans: new Map([['shop/edge', { namespace: 'shop' }]]), deltas: new Map() }, []);
    const { state } = publisher.channels.get('shop/edge');
    return (url = URL) => storeCredentialsFor(url, state.secrets.get(STORE_CREDENTIALS));
  }

  it("reaches another namespace's Gateway, for the release's URL only, and stays out of the log", async () => {
    store({ password: btoa('first-password\n'), 'ca.crt': btoa('a CA') });
    const sent = await start();
    expect(sent()).to.include({ password: 'first-password', ca: 'a CA' });
    expect(sent('rediss://other.example')).to.eql({});
    store({ password: btoa('second-password') });
    await until(() => sent().password === 'second-password');
    expect(cluster.logged).to.not.include('-password');
  });

  it('is waited for without holding up the operator, and a bad edit changes nothing', async () => {
    const sent = await start();
    expect(cluster.logged).to.include('system/valkey, which dataplane.rateLimit.existingSecret names, does not exist');
    store({ password: btoa('good') });
    await until(() => sent().password === 'good');
    store({ pasword: btoa('misspelt') });
    await until(() => cluster.logged.includes('has neither the entry'));
    expect(sent().password).to.equal('good');
  });
});
