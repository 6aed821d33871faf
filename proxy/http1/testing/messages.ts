import * as fc from 'fast-check';
import { BodyReader } from '../body-reader.ts';
import { ProtocolError } from '../protocol-error.ts';
import { parseRequestHead } from '../request-head.ts';
import { parseResponseHead } from '../response-head.ts';
import { SectionReader } from '../section-reader.ts';

const PARSERS = {
  request(section) {
    const { head } = parseRequestHead(section);
    return { start: `${head.method} ${head.target}`, headers: head.headers, framing: head.bodyLength ?? 0 };
  },
  response(section) {
    const { head, framing } = parseResponseHead(section, false);
    return { start: String(head.status), headers: head.headers, framing };
  },
};

/** The first message in `text` when it arrives cut at `cuts`; or 'refused', or 'incomplete'. */
export function decode(kind, text, cuts = []) {
  const heads = new SectionReader();
  const reader = new BodyReader();
  let head;
  let body = '';
  const step = (chunk, offset) => {
    if (head) {
      body += reader.read(chunk, offset)?.toString('latin1') ?? '';
      return reader.offset;
    }
    const section = heads.read(chunk, offset);
    if (section !== undefined) reader.start((head = PARSERS[kind](section)).framing);
    return heads.offset;
  };
  try {
    for (const [index, from] of [0, ...cuts].entries()) {
      const chunk = Buffer.from(text.slice(from, cuts[index]), 'latin1');
      let offset = 0;
      while (offset < chunk.length && !(head && reader.done)) offset = step(chunk, offset);
      if (head && reader.done) {
        const { start, headers } = head;
        return { start, headers, body, trailers: reader.trailers ?? [], length: from + offset };
      }
      // The chunk was only lent.
      chunk.fill(0);
    }
  } catch (error) {
    if (error instanceof ProtocolError) return 'refused';
    throw error;
  }
  return 'incomplete';
}

const textOf = (characters, maxLength, minLength = 0) =>
  fc.string({ unit: fc.constantFrom(...characters.split('')), minLength, maxLength });
const field = fc
  .tuple(textOf("aZ9-_!#$%&'*+.^`|~", 6, 1), textOf('aZ0 \t:;,="\x80\xa0\xff', 12))
  .map(([name, value]) => `X${name}:${value}\r\n`);
const fields = fc.array(field, { maxLength: 4 }).map((lines) => lines.join(''));
const content = textOf('a0\r\n\x00\xff', 30, 1);
const bodyChunk = fc
  .tuple(content, fc.constantFrom('', '00'), fc.constantFrom('', ';a', ';a=b', ';a="b\\"c";d'))
  .map(([data, zeros, extension]) => `${zeros}${data.length.toString(16)}${extension}\r\n${data}\r\n`);
const framedBody = fc.oneof(
  fc.constant('Content-Length: 0\r\n\r\n'),
  content.map((data) => `content-LENGTH: ${data.length}\r\n\r\n${data}`),
  fc
    .tuple(fc.array(bodyChunk, { maxLength: 3 }), fields)
    .map(([chunks, trailers]) => `Transfer-Encoding: Chunked\r\n\r\n${chunks.join('')}0\r\n${trailers}\r\n`),
);
const messageOf = (startLine) => fc.tuple(startLine, fields, framedBody).map((parts) => parts.join(''));

export const VALID = {
  request: messageOf(
    fc
      .tuple(fc.constantFrom('GET', 'POST', 'PUT', 'DELETE'), textOf('a/.%2?&=;:', 10))
      .map(([method, path]) => `${method} /${path} HTTP/1.1\r\nHost: a\r\n`),
  ),
  response: messageOf(fc.constantFrom('200 OK', '404 Not Found', '500 ', '299').map((end) => `HTTP/1.1 ${end}\r\n`)),
};

const INSERTS = ['', '\r', '\n', '\r\n', ' ', '\t', '\x00', '\x0b', '\x7f', ':', ';', ',', '"', '+', '-', '0', 'f'];
const FRAMING_LINES = ['\r\nContent-Length: 3', '\r\nTransfer-Encoding: chunked', '\r\nTransfer-Encoding: gzip'];
const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...INSERTS, ...FRAMING_LINES));

/** Valid messages with a few bytes put in, taken out or replaced. */
export function damaged(kind) {
  return fc.tuple(VALID[kind], fc.array(edit, { minLength: 1, maxLength: 2 })).map(([message, edits]) =>
    edits.reduce((text, [place, removed, inserted]) => {
      const at = place % text.length;
      return text.slice(0, at) + inserted + text.slice(at + removed);
    }, message),
  );
}
