import { STREAMED, type ResponseHead } from '../http/exchange.ts';
import { ProtocolError, errorResponseOf } from '../http/protocol-error.ts';
import { digitsValue, hasBody } from '../http/semantics.ts';
import { Fields, formatFields } from './fields.ts';
import { CHUNKED, UNTIL_CLOSE, type Framing } from './framing.ts';
import { statusLine } from './status-line.ts';

const STATUS_LINE = /HTTP\/1\.\d [1-5]\d\d(?: [\t -~\x80-\xff]*)?\r\n/y;

export interface ParsedResponse {
  readonly head: ResponseHead;
  readonly framing: Framing;
  /** The connection may carry another request. */
  readonly persists: boolean;
  /** The value of `Keep-Alive`. */
  readonly keepAlive: string | undefined;
  /** Names that `Connection` lists, which are also removed from trailers. */
  readonly hopByHop: ReadonlySet<string> | undefined;
}

export function parseResponseHead(section: string, toHeadRequest: boolean): ParsedResponse {
  STATUS_LINE.lastIndex = 0;
  if (!STATUS_LINE.test(section)) throw new ProtocolError('malformed status line');
  const http10 = section[7] === '0';
  const status = digitsValue(section, 9, 12);
  const fields = new Fields(section, STATUS_LINE.lastIndex);
  // It has no meaning in a response, but a proxy must pass it on.
  if (fields.host !== undefined) fields.headers.push('host', fields.host);
  const declared = fields.isChunked(http10) ? CHUNKED : (fields.contentLength ?? UNTIL_CLOSE);
  const framing = hasBody(status, toHeadRequest) ? declared : 0;
  // A backend that announces a body in a 204 may really send it, and it would be read as the next response.
  const inDoubt = status === 204 && (declared === CHUNKED || declared > 0);
  return {
    head: {
      status,
      headers: fields.headers,
      bodyLength: inDoubt ? 0 : (fields.contentLength ?? STREAMED),
      upgrade: status === 101 ? fields.upgrade : undefined,
    },
    framing,
    persists: fields.persists(http10) && framing !== UNTIL_CLOSE && !inDoubt,
    keepAlive: fields.keepAlive,
    hopByHop: fields.hopByHop,
  };
}

/** `hopByHop` is lines in the form of `formatFields`. */
export function formatResponseHead({ status, headers, bodyLength }: ResponseHead, hopByHop: string): string {
  const text = statusLine(status) + formatFields(headers) + hopByHop;
  if (bodyLength === STREAMED || status < 200 || status === 204) return text + '\r\n\r\n';
  return text + '\r\ncontent-length: ' + bodyLength + '\r\n\r\n';
}

export function formatErrorResponse(error: ProtocolError, withBody: boolean, requestId: string | undefined): string {
  const { head, body } = errorResponseOf(error, requestId);
  return formatResponseHead(head, '\r\nconnection: close') + (withBody ? body.toString('latin1') : '');
}
