import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { writesSince } from './support/audit-log.ts';
import { deployEcho, tellEcho } from './support/echo.ts';
import { eventually } from './support/eventually.ts';
import { send } from './support/http.ts';
import {
  apply,
  clusterIp,
  createNamespace,
  deleteNamespace,
  kubectl,
  podsOf,
  replacePods,
  withPortForward,
} from './support/kubectl.ts';
import { underLoad } from './support/load.ts';

// No Plimsoll here: when one of these fails, the fault is in the cluster or the helpers.
describe('the test cluster', () => {
  const namespace = 'harness';
  let url: string;

  before(async () => {
    await createNamespace(namespace);
    await deployEcho(namespace, { name: 'echo', replicas: 2 });
    url = `http://${await clusterIp(namespace, 'echo')}:8080/`;
    await eventually(() => send(url, { timeoutMs: 2000 }));
  });
  after(() => deleteNamespace(namespace));

  it('reaches a pod by its address and by a forwarded port', async () => {
    const [pod] = await podsOf(namespace, 'echo');
    const direct = await send(`http://${pod.ip}:8080/a?b`, { headers: { host: 'shop.example' } });
    expect(direct.echo).to.include({ pod: pod.name, url: '/a?b' });
    expect(direct.echo.headers.host).to.equal('shop.example');
    const forwarded = await withPortForward({ namespace, target: `pod/${pod.name}`, port: 8080 }, send);
    expect(forwarded.echo.pod).to.equal(pod.name);
  });

  it('lets a pod reach a Service by name', async () => {
    const script = `fetch('http://echo.${namespace}.svc:8080').then((reply) => reply.text()).then(console.log)`;
    const printed = await kubectl('exec', '-n', namespace, 'deployment/echo', '--', 'node', '--eval', script);
    expect(JSON.parse(printed).service).to.equal('echo');
  });

  it('has a backend that holds requests and counts its peak', async () => {
    const [pod] = await podsOf(namespace, 'echo');
    await tellEcho(pod, 'reset');
    const held = [1, 2, 3].map(() => send(`http://${pod.ip}:8080/`, { headers: { 'x-echo-hold': '1' } }));
    await eventually(async () => expect(await tellEcho(pod, 'stats')).to.include({ inFlight: 3 }));
    expect(await tellEcho(pod, 'release')).to.deep.equal({ requests: 3, inFlight: 0, peak: 3 });
    expect((await Promise.all(held)).map((reply) => reply.status)).to.deep.equal([200, 200, 200]);
  });

  it('reports the failures of a load', async () => {
    const request = () => ({ headers: { 'x-echo-status': '500' } });
    const report = await underLoad({ url, clients: 1, request }, async () => {});
    expect(report.succeeded).to.equal(0);
    expect(report.failures[0]).to.match(/client 0: 500$/);
  });

  it('loses no request of its own while the backend rolls', async () => {
    const report = await underLoad({ url }, () => replacePods(namespace, 'echo'));
    expect(report.failures).to.deep.equal([]);
    for (const journey of report.journeys) expect(journey).to.have.length.above(1);
  });

  it('records writes', async () => {
    const since = new Date();
    await apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name: 'note' } });
    await eventually(async () => {
      const writes = (await writesSince(since)).filter((write) => write.namespace === namespace);
      expect(writes.map((write) => `${write.verb} ${write.resource} ${write.name}`)).to.deep.equal([
        'create configmaps note',
      ]);
    });
  });
});
