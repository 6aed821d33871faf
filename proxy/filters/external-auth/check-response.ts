// envoy.service.auth.v3.CheckResponse
import { Decoder } from './protobuf.ts';

/** `HeaderAppendAction`, by its numbers. */
const ACTIONS = ['append', 'addIfAbsent', 'overwrite', 'overwriteIfPresent'] as const;

/** As the auth service sent it, unchecked, in latin1. The name is in lower case. */
export interface HeaderOption {
  name: string;
  value: string;
  /** The older way to say `append` or `overwrite`. */
  append: boolean | undefined;
  action: (typeof ACTIONS)[number];
}

export interface OkResponse {
  readonly headers: HeaderOption[];
  readonly headersToRemove: string[];
  readonly responseHeaders: HeaderOption[];
  readonly queryToSet: [string, string][];
  readonly queryToRemove: string[];
}

export interface DeniedResponse {
  status: number;
  readonly headers: HeaderOption[];
  body: Buffer | undefined;
}

export interface CheckResponse {
  /** `undefined`: it has no `status`. */
  code: number | undefined;
  ok: OkResponse | undefined;
  denied: DeniedResponse | undefined;
  isError: boolean;
}

function readHeaderOption(decoder: Decoder): HeaderOption {
  const option: HeaderOption = { name: '', value: '', append: undefined, action: 'append' };
  const readHeader = (field: number): void => {
    if (field === 1) option.name = decoder.text('latin1').toLowerCase();
    // value, raw_value
    else if (field === 2 || field === 3) option.value = decoder.text('latin1') || option.value;
  };
  decoder.message((field) => {
    if (field === 1) decoder.message(readHeader);
    else if (field === 2) option.append = decoder.wrappedNumber() !== 0;
    else if (field === 3) option.action = ACTIONS[decoder.number()] ?? 'overwrite';
  });
  return option;
}

function readQueryParameter(decoder: Decoder): [string, string] {
  const pair: [string, string] = ['', ''];
  decoder.message((field) => {
    if (field === 1 || field === 2) pair[field - 1] = decoder.text('utf8');
  });
  return pair;
}

function readOk(decoder: Decoder): OkResponse {
  const ok: OkResponse = { headers: [], headersToRemove: [], responseHeaders: [], queryToSet: [], queryToRemove: [] };
  decoder.message((field) => {
    if (field === 2) ok.headers.push(readHeaderOption(decoder));
    else if (field === 5) ok.headersToRemove.push(decoder.text('latin1').toLowerCase());
    else if (field === 6) ok.responseHeaders.push(readHeaderOption(decoder));
    else if (field === 7) ok.queryToSet.push(readQueryParameter(decoder));
    else if (field === 8) ok.queryToRemove.push(decoder.text('utf8'));
  });
  return ok;
}

function readDenied(decoder: Decoder): DeniedResponse {
  const denied: DeniedResponse = { status: 0, headers: [], body: undefined };
  decoder.message((field) => {
    if (field === 1) denied.status = decoder.wrappedNumber();
    else if (field === 2) denied.headers.push(readHeaderOption(decoder));
    else if (field === 3) denied.body = decoder.bytes();
  });
  return denied;
}

/** `undefined`: it is malformed. */
export function decodeCheckResponse(message: Buffer): CheckResponse | undefined {
  const response: CheckResponse = { code: undefined, ok: undefined, denied: undefined, isError: false };
  const decoder = new Decoder(message);
  try {
    decoder.message((field) => {
      if (field === 1) response.code = decoder.wrappedNumber();
      else if (field === 2) response.denied = readDenied(decoder);
      else if (field === 3) response.ok = readOk(decoder);
      else if (field === 5) response.isError = true;
    }, message.length);
  } catch {
    return undefined;
  }
  return response;
}
