import { expect } from 'chai';
import { describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { get, OK, useWires } from '../http1/testing/wires.ts';
import { cluster, route, rule } from '../testing/snapshots.ts';
import { DATA, END_STREAM, frame, GOAWAY, headers, rawClient, startRawHttp2Pod } from './testing/frames.ts';
import { inHttp2 } from './testing/peers.ts';

const POST = { ':method': 'POST', ':scheme': 'http', ':authority': 'a', ':path': '/' };
const BREAKS = ['\r\n', '\n', '\r', '\0', '\v', '\x7f', '\r\n\r\n'];
/** A line that every parser reads alike, and that is not the one that was to be smuggled in. */
const SOUND_LINE = /^(?:POST \/ HTTP\/1\.1|HTTP\/1\.1 \d{3} [\w ]+|(?!evil)[a-z-]+: [ -~]*|[\da-f]+|ok|)$/;

function expectSoundLines(text, attempt) {
  const odd = text.split('\r\n').filter((line) => !SOUND_LINE.test(line));
  expect(odd, JSON.stringify(attempt)).to.eql([]);
}

const inFields = (evil) => [{ a: `b${evil}` }, { [`a${evil}`]: 'b' }, { cookie: `a=b${evil}` }];
const attempts = (placesFor) => BREAKS.flatMap((text) => placesFor(`${text}evil: 1`));
const NAMES = [{ 'evil: 1': 'b' }, { 'evil ': 'b' }, { ' evil': 'b' }, { '': 'evil' }, { ':evil': '1' }];

describe('HTTP/2 on its way into HTTP/1.1', () => {
  const wires = useWires();

  /** Returns all that the backend received, once the request is whole there or has been refused. */
  async function forwarded(...frames) {
    const client = rawClient(wires.gateway.port);
    const isOver = () => client.frames.some(({ id, type }) => id === 1 || type === GOAWAY);
    const isWhole = ({ text }) => /(?:content-length: 0|\r\n0(?:\r\n.+)*)\r\n\r\n$/.test(text);
    client.send(...frames);
    await until(() => isOver() || wires.backends.some(isWhole));
    wires.backends.find(isWhole)?.send(OK);
    await until(isOver);
    client.socket.destroy();
    const text = wires.backends.map((backend) => backend.text).join('');
    for (const backend of wires.backends) backend.text = '';
    return text;
  }

  it("adds no line by a request's method, path, authority or headers", async () => {
    expect(await forwarded(headers(1, { ...POST, a: 'b' }, END_STREAM))).to.include('\r\na: b\r\n');
    const inStart = (evil) => [{ ':method': `POST${evil}` }, { ':path': `/?${evil}` }, { ':authority': `a${evil}` }];
    const spaces = [{ ':method': 'POST /evil' }, { ':path': '/ HTTP/1.1' }, { ':path': 'http://evil/' }];
    for (const fields of [...attempts(inStart), ...attempts(inFields), ...NAMES, ...spaces]) {
      expectSoundLines(await forwarded(headers(1, { ...POST, ...fields }, END_STREAM)), fields);
    }
  });

  it("adds no line by a request's trailers", async () => {
    const withTrailers = (fields) =>
      forwarded(headers(1, POST), frame(DATA, 0, 1, 'ok'), headers(1, fields, END_STREAM));
    expect(await withTrailers({ a: 'b' })).to.include('\r\n0\r\na: b\r\n\r\n');
    for (const fields of [...attempts(inFields), ...NAMES]) expectSoundLines(await withTrailers(fields), fields);
  });

  it('has no second Host, and no say in the framing', async () => {
    const hidden = `0\r\n\r\n${get('/evil')}`;
    expect(await forwarded(headers(1, { ...POST, host: 'evil' }, END_STREAM))).not.to.include('evil');
    for (const fields of [{ 'transfer-encoding': 'chunked' }, { 'content-length': '0' }, { 'content-length': '5' }]) {
      const client = rawClient(wires.gateway.port);
      client.send(headers(1, { ...POST, ...fields }), frame(DATA, END_STREAM, 1, hidden));
      await until(() => client.frames.some(({ id, type }) => id === 1 || type === GOAWAY));
    }
    await wires.next();
    expect(wires.backends.map(({ text }) => text).join('')).not.to.include('evil');
  });

  it("adds no line by a backend's interim head, head or trailers", async () => {
    let answer;
    const pod = await startRawHttp2Pod((id, socket) => (socket.setNoDelay(), answer(id)));
    await wires.gateway.load([route(inHttp2(rule({ a: 1 }))), cluster('a', [pod])]);
    const relayed = async (place, fields) => {
      const at = (name) => (name === place ? fields : {});
      answer = (id) => [
        headers(id, { ':status': '103', ...at('interim') }),
        headers(id, { ':status': '200', ...at('head') }),
        frame(DATA, 0, id, 'ok'),
        headers(id, { z: 'z', ...at('trailers') }, END_STREAM),
      ];
      const text = await wires.send(get('/', 'Connection: close\r\n')).ended();
      return text.replace(/(?<=\r\n\r\n)the [a-z ]+\n$/, '');
    };
    for (const place of ['interim', 'head', 'trailers']) {
      expect(await relayed(place, { a: 'b' })).to.include('\r\na: b\r\n');
      for (const fields of [...attempts(inFields), ...NAMES]) expectSoundLines(await relayed(place, fields), fields);
    }
  });
});
