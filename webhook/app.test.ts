import { once } from 'node:events';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { createLogger } from '../platform/log.ts';
import { createWebhookApp, WEBHOOK_PATH } from './app.ts';

const targetRefs = [{ group: '', kind: 'Service', name: 'nowhere' }];
const policy = (spec, metadata = {}) => ({
  kind: 'BackendLBPolicy',
  metadata: { name: 'p', ...metadata },
  spec: { targetRefs, ...spec },
});
const nameless = { loadBalancing: { type: 'ConsistentHash', consistentHash: { keyType: 'Header' } } };
const envelope = (request) => ({
  apiVersion: 'admission.k8s.io/v1',
  kind: 'AdmissionReview',
  request: { uid: 'u1', operation: 'CREATE', ...request },
});

describe('the webhook', () => {
  let server;
  const answers = [];
  const app = createWebhookApp(createLogger('silent'), (result) => answers.push(result));
  before(() => once((server = app.listen(0, '127.0.0.1')), 'listening'));
  after(() => void server.close());

  const post = (body, type = 'application/json') =>
    fetch(`http://127.0.0.1:${server.address().port}${WEBHOOK_PATH}`, {
      method: 'POST',
      headers: { 'content-type': type },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
  const ask = async (request) => (await (await post(envelope(request))).json()).response;

  it('admits a valid policy, whether or not its Service exists', async () => {
    const reply = await post(envelope({ object: policy({ session_persistence: {} }), oldObject: null }));
    expect(await reply.json()).to.eql({
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      response: { uid: 'u1', allowed: true },
    });
  });

  it('refuses an invalid policy, naming each field', async () => {
    const { allowed, status } = await ask({
      object: policy({ ...nameless, session_persistence: { idleTimeout: '0s' } }),
    });
    const fields = ['spec.session_persistence.idleTimeout', 'spec.loadBalancing.consistentHash.headerName'];
    expect(allowed).to.equal(false);
    expect(status.details.causes.map((cause) => cause.field)).to.eql(fields);
    for (const field of fields) expect(status.message).to.include(field);
  });

  it('judges each kind by its own schema and validator', async () => {
    const filter = (spec) => ({ object: { kind: 'RouteFilter', metadata: { name: 'f' }, spec } });
    expect(await ask(filter({ maxRequestBodySize: 1024 }))).to.eql({ uid: 'u1', allowed: true });
    const { details } = (await ask(filter({ clientAddresses: { deny: ['10.0.0.0/33'] } }))).status;
    expect(details).to.include({ group: 'plimsoll.dev', kind: 'RouteFilter', name: 'f' });
    expect(details.causes.map((cause) => cause.field)).to.eql(['spec.clientAddresses.deny[0]']);
    expect((await post(envelope(filter({ clientAddresses: [] })))).status).to.equal(400);
  });

  it('reports each answer once', async () => {
    answers.length = 0;
    for (const spec of [{ session_persistence: {} }, nameless]) await ask({ object: policy(spec) });
    for (const body of ['{', {}]) await post(body);
    expect(answers).to.eql(['allowed', 'denied', 'unreadable', 'unreadable']);
  });

  it('passes warnings on', async () => {
    const { allowed, warnings } = await ask({ object: policy({}) });
    expect(allowed).to.equal(true);
    expect(warnings).to.have.length(1);
    expect(warnings[0]).to.match(/^spec: sets no feature/);
  });

  it('admits an update that leaves an invalid spec alone, and judges one that changes it', async () => {
    const update = { operation: 'UPDATE', object: policy(nameless, { labels: { team: 'a' } }) };
    expect((await ask({ ...update, oldObject: policy(nameless) })).allowed).to.equal(true);
    expect((await ask({ ...update, oldObject: policy({}) })).allowed).to.equal(false);
  });

  it('reads a review of several megabytes, and refuses one that no API server could send', async () => {
    const large = policy({}, { annotations: { a: 'x'.repeat(2_500_000) } });
    expect((await ask({ operation: 'UPDATE', object: large, oldObject: large })).allowed).to.equal(true);
    expect((await post(JSON.stringify({ a: 'x'.repeat(8_000_000) }))).status).to.equal(413);
  });

  const malformed = {
    'broken JSON': '{"request":',
    'an empty body': '',
    'an array': [],
    'another version': { ...envelope({ object: policy({}) }), apiVersion: 'admission.k8s.io/v1beta1' },
    'a review without a request': { ...envelope({}), request: null },
    'a request without a uid': envelope({ uid: undefined, object: policy({}) }),
    'a create without an object': envelope({ object: null }),
    'an object without a spec': envelope({ object: { kind: 'BackendLBPolicy' } }),
    'a kind that is not ours': envelope({ object: { ...policy({}), kind: 'Service' } }),
    'a spec of the wrong shape': envelope({ object: policy({ targetRefs: [null] }) }),
    'a field of the wrong type': envelope({ object: policy({ session_persistence: { idleTimeout: 5 } }) }),
  };
  for (const [name, body] of Object.entries(malformed)) {
    it(`answers ${name} with 400`, async () => expect((await post(body)).status).to.equal(400));
  }
  it('answers a body that is not JSON with 400', async () =>
    expect((await post('a', 'text/plain')).status).to.equal(400));
});
