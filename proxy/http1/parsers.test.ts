import { createServer, request } from 'node:http';
import { Duplex } from 'node:stream';
import { expect } from 'chai';
import * as fc from 'fast-check';
import { describe, it } from 'mocha';
import { damaged, decode, VALID } from './testing/messages.ts';

const SEED = 9112;
const HOP_BY_HOP = new Set(['host', 'content-length', 'transfer-encoding']);

function endToEnd(raw) {
  return raw.flatMap((name, index) =>
    index % 2 === 0 && !HOP_BY_HOP.has(name.toLowerCase()) ? [name.toLowerCase(), raw[index + 1]] : [],
  );
}

/** What `node:http` makes of the first message in `text`, or undefined if it finds no whole one. */
async function decodeWithNode(kind, text) {
  const socket = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
  let message;
  let body = '';
  const onMessage = (first) => {
    message ??= first.on('error', () => {}).on('data', (chunk) => (body += chunk.toString('latin1')));
  };
  if (kind === 'request')
    createServer(onMessage)
      .on('clientError', () => {})
      .emit('connection', socket);
  else
    request({ createConnection: () => socket }, onMessage)
      .on('error', () => {})
      .end();
  await new Promise(setImmediate);
  socket.push(text, 'latin1');
  await new Promise(setImmediate);
  socket.destroy();
  if (!message?.complete) return undefined;
  const start = kind === 'request' ? `${message.method} ${message.url}` : String(message.statusCode);
  return { start, headers: endToEnd(message.rawHeaders), body, trailers: endToEnd(message.rawTrailers) };
}

for (const kind of ['request', 'response']) {
  describe(`HTTP/1.1 ${kind} parser`, () => {
    it('reads valid messages as node:http does, and stops at their end', async () => {
      const agrees = async (text) => {
        const expected = { ...(await decodeWithNode(kind, text)), length: text.length };
        expect(decode(kind, `${text}surplus`)).to.deep.equal(expected);
      };
      await fc.assert(fc.property(VALID[kind], agrees), { seed: SEED, numRuns: 500 });
    });

    it('gives one result at every split point, and byte by byte', async () => {
      const isSteady = (text) => {
        const whole = JSON.stringify(decode(kind, text));
        const points = Array.from({ length: text.length - 1 }, (_, index) => index + 1);
        return [points, ...points.map((point) => [point])].every(
          (cuts) => JSON.stringify(decode(kind, text, cuts)) === whole,
        );
      };
      await fc.assert(fc.property(fc.oneof(VALID[kind], damaged(kind)), isSteady), { seed: SEED, numRuns: 400 });
    });

    it('never reads a damaged message otherwise than node:http does', async () => {
      let compared = 0;
      const agrees = async (text) => {
        const ours = decode(kind, text);
        if (typeof ours === 'string') return;
        // Node refuses some of what the RFC allows, such as methods that it does not know.
        const theirs = await decodeWithNode(kind, text.slice(0, ours.length));
        if (theirs === undefined) return;
        compared++;
        expect(ours).to.deep.equal({ ...theirs, length: ours.length });
        expect(await decodeWithNode(kind, text.slice(0, ours.length - 1))).to.equal(undefined);
      };
      await fc.assert(fc.property(damaged(kind), agrees), { seed: SEED, numRuns: 3000 });
      expect(compared).to.be.above(200);
    });
  });
}
