import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { expect } from 'chai';
import { after, afterEach, before, describe, it } from 'mocha';
import { gateway, route, service } from '../../cli/testing/manifests.ts';
import { Sandbox } from '../../cli/testing/sandbox.ts';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { rule, sticky } from '../testing/snapshots.ts';
import { post } from './testing/served.ts';
import { closeAll, closeLater, watch } from './testing/sockets.ts';
import { get, OK, ok, plain, useWires } from './testing/wires.ts';

const CHUNKED = 'Transfer-Encoding: chunked';
const RELAYED_OK = 'HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok';

describe('ordinary oddities of HTTP/1.x', () => {
  const wires = useWires();

  async function expectText(wire, text) {
    await until(() => plain(wire.text).length >= text.length);
    expect(plain(wire.text)).to.equal(text);
  }

  describe('HTTP/1.0', () => {
    it('needs no Host, and gets neither 1xx nor chunks', async () => {
      const response = `HTTP/1.1 103 X\r\n\r\n${ok(CHUNKED, '2\r\nok\r\n0\r\nA: b\r\n\r\n')}`;
      const { client, backend } = await wires.exchange('GET / HTTP/1.0\r\nExpect: 100-continue\r\n\r\n', response);
      expect(await client.ended()).to.equal('HTTP/1.1 200 OK\r\nconnection: close\r\n\r\nok');
      expect(client.ending).to.equal('fin');
      expect(plain(backend.text)).to.equal('GET / HTTP/1.1\r\nhost: localhost\r\n\r\n');
    });

    it('is kept alive on request', async () => {
      const { client } = await wires.exchange('GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n', OK);
      await client.received('connection: keep-alive\r\ncontent-length: 2\r\n\r\nok');
      client.send('GET /second HTTP/1.0\r\n\r\n');
      (await wires.backendWith('/second')).send(OK);
      expect(await client.ended()).to.match(/okHTTP\/1.1 200 OK\r\nconnection: close\r\n.*ok$/s);
    });

    it('from a backend reaches the client as HTTP/1.1', async () => {
      const { client, backend } = await wires.exchange(get('/'), OK.replace('1.1', '1.0'));
      await expectText(client, RELAYED_OK);
      await backend.ended();
    });
  });

  for (const [target, forwarded] of Object.entries({
    'http://b.example:81/x/../y?z': '/y?z HTTP/1.1\r\nhost: b.example:81',
    'HTTPS://b': '/ HTTP/1.1\r\nhost: b',
    'http://b?z': '/?z HTTP/1.1\r\nhost: b',
    'http://[2001:db8::1]:81/': '/ HTTP/1.1\r\nhost: [2001:db8::1]:81',
  })) {
    it(`the absolute target ${target} overrules Host`, async () => {
      const { client, backend } = await wires.exchange(get(target), OK);
      await expectText(client, RELAYED_OK);
      expect(plain(backend.text)).to.equal(`GET ${forwarded}\r\n\r\n`);
    });
  }

  describe('Expect: 100-continue', () => {
    const request = post('Content-Length: 4\r\nExpect: 100-continue');

    it("gets the backend's 100, and then sends its body", async () => {
      const { client, backend } = await wires.exchange(request, 'HTTP/1.1 100 Continue\r\n\r\n');
      await expectText(client, 'HTTP/1.1 100 Continue\r\n\r\n');
      client.send('body');
      await expectText(backend, 'POST / HTTP/1.1\r\nhost: a\r\nexpect: 100-continue\r\ncontent-length: 4\r\n\r\nbody');
      backend.send(OK);
      await client.received(RELAYED_OK);
    });

    it('may send its body without waiting', async () => {
      const client = wires.send(`${request}body`);
      (await wires.backendWith('\r\n\r\nbody')).send(OK);
      await expectText(client, RELAYED_OK);
    });

    it('ends both connections if it is declined, since the body may or may not follow', async () => {
      const { client, backend } = await wires.exchange(request, 'HTTP/1.1 417 X\r\nContent-Length: 0\r\n\r\n');
      expect(await client.ended()).to.match(/^HTTP\/1.1 417 .*connection: close/s);
      expect(await backend.ended()).to.match(/length: 4\r\n\r\n$/);
    });
  });

  it('any number of 1xx are passed on, without framing headers', async () => {
    const interim = 'HTTP/1.1 102 X\r\nContent-Length: 5\r\n\r\nHTTP/1.1 103 X\r\nLink: </a>\r\n\r\n';
    const { client } = await wires.exchange(get('/'), interim + OK);
    await expectText(
      client,
      `HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 103 Early Hints\r\nlink: </a>\r\n\r\n${RELAYED_OK}`,
    );
  });

  for (const [method, sent, relayed] of [
    ['HEAD', '200 OK\r\nContent-Length: 7', '200 OK\r\ncontent-length: 7'],
    ['HEAD', `200 OK\r\n${CHUNKED}`, '200 OK'],
    ['GET', '204 X', '204 No Content'],
    ['GET', '204 X\r\nContent-Length: 0', '204 No Content'],
    ['GET', '304 X\r\nContent-Length: 7', '304 Not Modified\r\ncontent-length: 7'],
    ['GET', `304 X\r\n${CHUNKED}`, '304 Not Modified'],
  ]) {
    it(`${JSON.stringify(sent)} to ${method} has no body, and both connections go on`, async () => {
      const requests = get('/').replace('GET', method) + get('/second');
      const { client, backend } = await wires.exchange(requests, `HTTP/1.1 ${sent}\r\n\r\n`);
      await backend.received('/second');
      backend.send(OK);
      await expectText(client, `HTTP/1.1 ${relayed}\r\n\r\n${RELAYED_OK}`);
    });
  }

  it("the proxy's own reply to HEAD has no body", async () => {
    const client = wires.send(get('/%').replace('GET', 'HEAD') + get('/second'));
    (await wires.backendWith('/second')).send(OK);
    await client.received(RELAYED_OK);
    expect(client.text.split('\r\n\r\n')[1]).to.match(/^HTTP\/1.1 200/);
  });

  it('a close-delimited body is sent on in chunks, and the client keeps its connection', async () => {
    const { client, backend } = await wires.exchange(get('/') + get('/second'), ok('A: b', 'all'));
    backend.socket.end();
    (await wires.backendWith('/second')).send(OK);
    await expectText(client, ok('a: b\r\ntransfer-encoding: chunked', `3\r\nall\r\n0\r\n\r\n${RELAYED_OK}`));
  });

  it('pipelined requests go one at a time, each with its own body, until one says close', async () => {
    const inner = get('/inner');
    const client = wires.send(
      `${post(`Content-Length: ${inner.length}`)}${inner}\r\n${post(CHUNKED)}01;x=y\r\na\r\n0\r\n\r\n` +
        `${get('/last', 'Connection: close\r\n')}${get('/late')}`,
    );
    const backend = await wires.backendWith('/inner');
    let expected = '';
    for (const [index, request] of [
      `POST / HTTP/1.1\r\nhost: a\r\ncontent-length: ${inner.length}\r\n\r\n${inner}`,
      'POST / HTTP/1.1\r\nhost: a\r\ntransfer-encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n',
      'GET /last HTTP/1.1\r\nhost: a\r\n\r\n',
    ].entries()) {
      await expectText(backend, (expected += request));
      backend.send(ok('Content-Length: 2', `#${index}`));
    }
    expect((await client.ended()).match(/#\d/g)).to.eql(['#0', '#1', '#2']);
    expect((await wires.next()).text).not.to.include('/late');
  });

  describe('an early response', () => {
    const tooLarge = 'HTTP/1.1 413 X\r\nContent-Length: 2\r\n\r\nno';

    it('has the rest of a small body dropped, and never read as a request', async () => {
      const inner = get('/inner');
      const { client, backend } = await wires.exchange(post(`Content-Length: ${inner.length}`), tooLarge);
      await client.received('\r\n\r\nno');
      client.send(inner + get('/second'));
      (await wires.backendWith('/second')).send(OK);
      await client.received(RELAYED_OK);
      await backend.ended();
      expect(wires.backends.map(({ text }) => text.match(/^\w+ \/\w*/gm))).to.eql([['POST /'], ['GET /second']]);
    });

    it('reaches a client in the middle of a large upload, though the backend closes', async () => {
      const { client, backend } = await wires.exchange(post('Content-Length: 9000000') + 'a'.repeat(4e6), tooLarge);
      backend.socket.destroy();
      expect(await client.ended()).to.match(/^HTTP\/1.1 413 .*connection: close.*\r\n\r\nno$/s);
    });
  });

  it('repeated Set-Cookie lines stay apart and in order, beside ours', async () => {
    await wires.load(rule({ a: 1 }), sticky({ sessionName: 's' }));
    const cookies = ['b=1; Expires=Wed, 01 Jan 2031 00:00:00 GMT', 'a=2', 'b=3'];
    const lines = cookies.map((cookie) => `Set-Cookie: ${cookie}\r\n`).join('');
    const { client } = await wires.exchange(get('/'), ok(`${lines}Content-Length: 2`, 'ok'));
    await client.received('\r\n\r\nok');
    const received = client.text.match(/(?<=^set-cookie: ).*/gm);
    expect(received.slice(0, -1)).to.eql(cookies);
    expect(received.at(-1)).to.match(/^s=/);
  });

  it('malformed cookies beside ours cost no session, and reach the backend untouched', async () => {
    await wires.load(rule({ a: 1 }), sticky({ sessionName: 's' }));
    const { client, backend } = await wires.exchange(get('/'), OK);
    await client.received('\r\n\r\nok');
    const [ours] = /s=[^;]+/.exec(client.text.split('set-cookie: ')[1]);
    for (const [index, lines] of [
      [`a="unclosed; ${ours}`],
      [`;;=;novalue;${ours};j={"a": [1, 2]}`],
      [`a=%zz\xff\xa0; xs=1; b=s=2;\t${ours} ; "`],
      [`s=stale; s=; ${ours}`],
      ['a="', ours, 'b'],
    ].entries()) {
      client.text = '';
      const cookies = lines.map((line) => `cookie: ${line}\r\n`).join('');
      client.send(get(`/${index}`, cookies));
      await backend.received(`/${index} HTTP/1.1\r\nhost: a\r\n${cookies}`);
      backend.send(OK);
      // A client without a session would be given a cookie.
      await expectText(client, RELAYED_OK);
    }
  });

  it('what Connection names is taken from the head and the trailers, both ways', async () => {
    const lines = `Connection: X-Hop\r\nX-Hop: 1\r\n${CHUNKED}`;
    const body = '0\r\nX-Hop: 2\r\nContent-Length: 3\r\nA: b\r\n\r\n';
    const relayed = 'transfer-encoding: chunked\r\n\r\n0\r\na: b\r\n\r\n';
    const client = wires.send(post(lines) + body);
    const backend = await wires.backendWith('\r\n0\r\n');
    await expectText(backend, `POST / HTTP/1.1\r\nhost: a\r\n${relayed}`);
    backend.send(ok(lines, body));
    await expectText(client, `HTTP/1.1 200 OK\r\n${relayed}`);
  });
});

describe('IPv6', () => {
  let box;
  before(() => (box = new Sandbox()));
  after(() => box.close());
  afterEach(closeAll);

  it('serves as the address of a client, a Host and a backend', async function () {
    if (
      !Object.values(networkInterfaces())
        .flat()
        .some(({ address }) => address === '::1')
    )
      this.skip();
    const backends = [];
    const server = createServer((socket) => backends.push(watch(socket)));
    await once(server.listen(0, '::1'), 'listening');
    closeLater(() => server.close());
    const port = await freePort();
    const slice = service('orders', server.address().port).replace('IPv4', 'IPv6').replace('127.0.0.1', '"::1"');
    box.write({ 'site.yaml': gateway('public', port) + route() + slice });
    const plimsoll = box.plimsoll(['run', '.', '--address', '::1', '--admin-port', '0', '--metrics-port', '0']);
    await plimsoll.until(() => plimsoll.stderr.includes('"serving"'));

    const client = watch(connect(port, '::1'));
    client.send('GET / HTTP/1.1\r\nHost: [::1]:81\r\nForwarded: for=a\r\n\r\n');
    const backend = await until(() => backends.find(({ text }) => text.endsWith('\r\n\r\n')));
    expect(backend.text.split('\r\n')).to.include.members([
      'host: [::1]:81',
      'x-forwarded-for: ::1',
      'forwarded: for="[::1]";host="[::1]:81";proto=http',
    ]);
    backend.send(OK);
    await client.received(RELAYED_OK);
  });
});
