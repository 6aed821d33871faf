// The parser under `node:http`, without the streams around it, which are asynchronous and cost fifty times as much.
import { endToEnd, itemsOf, messageOf, valuesOf, type Message } from './message.ts';

interface Parser {
  [callback: number]: (...args: never[]) => unknown;
  initialize(type: number, resource: object, maxHeadBytes: number): void;
  execute(bytes: Buffer): number | { readonly reason: string; readonly bytesParsed: number };
}
type Constant = 'REQUEST' | 'RESPONSE' | 'kOnHeaders' | 'kOnHeadersComplete' | 'kOnBody' | 'kOnMessageComplete';
type HeadArguments = [
  major: number,
  minor: number,
  raw: string[] | undefined,
  method: number,
  target: string | undefined,
  status: number,
  reason: string,
  upgrades: boolean,
  persists: boolean,
];

const { HTTPParser, methods } = process.getBuiltinModule('node:_http_common') as {
  HTTPParser: (new () => Parser) & Record<Constant, number>;
  methods: string[];
};
const [GO_ON, SKIP_BODY] = [0, 1];

/** Requests, or the responses to one with this method. */
export type Side = 'request' | 'GET' | 'HEAD';

export interface Judged extends Message {
  readonly raw: readonly string[];
  readonly http10: boolean;
  readonly persists: boolean;
  readonly upgrades: boolean;
}

export interface Judgement {
  readonly messages: Judged[];
  /** The input has a tab behind a framing header's value, which llhttp takes for part of it (against RFC 9110, 5.5). */
  readonly misled: boolean;
  /** Why it stopped, in which line, and the lines of that head up to there. */
  objection?: { readonly reason: string; readonly line: string; readonly section: string };
}

/** As a server resolves a target (RFC 9112, 3.2.2). */
export function requestStart(method: string, target: string, raw: readonly string[]): string {
  const [, authority, rest] = /^https?:\/\/([^/?]*)(.*)/i.exec(target) ?? [];
  if (rest === undefined) return `${method} ${target} ${valuesOf(raw, 'host').join(' and ')}`;
  return `${method} ${rest.startsWith('/') ? '' : '/'}${rest} ${authority}`;
}

let side: Side;
let messages: Judged[];
/** Trailers, and the parts of a long head, come ahead of their callback. */
let early: { fields: string[]; target: string };
let options: string[];

const parser = new HTTPParser();
parser[HTTPParser.kOnHeaders] = (fields: string[], target: string): void => {
  early.fields.push(...fields);
  early.target += target;
};
parser[HTTPParser.kOnHeadersComplete] = (...head: HeadArguments): number => {
  const [, minor, raw = early.fields, method, target = early.target, status, , upgrades, persists] = head;
  const start = side === 'request' ? requestStart(methods[method]!, target, raw) : String(status);
  const http10 = minor === 0;
  options = itemsOf(raw, 'connection');
  // An HTTP/1.0 client cannot be sent a 100.
  const ignored = side === 'request' && http10 && itemsOf(raw, 'expect').includes('100-continue');
  const headers = endToEnd(raw, ignored ? [...options, 'expect'] : options);
  messages.push(Object.assign(messageOf(start, headers), { raw, http10, persists, upgrades }));
  early = { fields: [], target: '' };
  return side === 'HEAD' || (side === 'GET' && (status < 200 || status === 204 || status === 304)) ? SKIP_BODY : GO_ON;
};
parser[HTTPParser.kOnBody] = (chunk: Buffer): void => void (messages.at(-1)!.body += chunk.toString('latin1'));
parser[HTTPParser.kOnMessageComplete] = (): void => {
  const message = messages.at(-1)!;
  message.whole = true;
  if (early.fields.length > 0)
    message.trailers = endToEnd(early.fields, [...options, ...itemsOf(early.fields, 'connection')]);
  early = { fields: [], target: '' };
};

export function readWithLlhttp(of: Side, input: string): Judgement {
  side = of;
  messages = [];
  early = { fields: [], target: '' };
  parser.initialize(side === 'request' ? HTTPParser.REQUEST : HTTPParser.RESPONSE, parser, 1 << 20);
  const result = parser.execute(Buffer.from(input, 'latin1'));
  const misled = /(?:transfer-encoding:[ \t]*chunked|content-length:[ \t]*\d+) *\t[ \t]*\r/i.test(input);
  if (typeof result === 'number') return { messages, misled };
  const from = input.lastIndexOf('\n', result.bytesParsed - 2) + 1;
  const line = input.slice(from, input.indexOf('\n', result.bytesParsed) + 1 || undefined);
  const section = input.slice(input.lastIndexOf('\r\n\r\n', from) + 1, from) + line;
  return { messages, misled, objection: { reason: result.reason, line, section } };
}
