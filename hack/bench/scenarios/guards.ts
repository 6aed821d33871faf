import assert from 'node:assert/strict';
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import { loopbackEndpoints, startAuthService } from '../backend.ts';
import { FORBIDDEN, get, type Ask, type RequestHeaders } from '../client.ts';
import type { Guard } from '../contender.ts';
import { envoy } from '../contenders/envoy.ts';
import { plimsoll, plimsollWith } from '../contenders/plimsoll.ts';
import { measureEfficiency, type Schedule } from '../efficiency.ts';
import * as guards from '../guards.ts';
import { scratchFolder } from '../load.ts';
import { efficiencyTable } from '../report.ts';
import { oneSession } from '../sessions.ts';
import { HEADLINE } from './sticky.ts';

const PLAIN = plimsollWith('No filter');

interface Trial {
  readonly guard: Guard;
  /** Every request carries these, also to the proxy without a filter. */
  readonly headers?: RequestHeaders;
  /** Throws unless the guard refuses what it should. */
  readonly checkRefusal?: (url: string) => Promise<void>;
}

async function measure({ guard, headers, checkRefusal }: Trial, schedule: Schedule): Promise<string> {
  const ask: Ask = (url, more) => get(url, { ...more, ...headers });
  const plain = async (url: string): Promise<RequestHeaders> => ({ ...(await oneSession(url, ask)), ...headers });
  const guarded = async (url: string): Promise<RequestHeaders> => (await checkRefusal?.(url), plain(url));
  const workloads = [
    { ...HEADLINE, contenders: [plimsoll, envoy], guard, credentials: headers, requestHeaders: guarded },
    { ...HEADLINE, contenders: [PLAIN], requestHeaders: plain },
  ];
  return efficiencyTable(await measureEfficiency(workloads, schedule));
}

function refuses(authorization: string, status: number): (url: string) => Promise<void> {
  return async (url) => assert.equal((await get(url, { authorization })).status, status);
}

async function refusesOtherAddress(url: string): Promise<void> {
  const [response] = (await once(http.get(url, { localAddress: '127.0.0.2' }), 'response')) as [IncomingMessage];
  assert.equal(response.resume().statusCode, 403);
}

export function addresses(schedule: Schedule): Promise<string> {
  return measure({ guard: guards.addressList(), checkRefusal: refusesOtherAddress }, schedule);
}

/** The load cannot reach the limit, so that every request is counted and forwarded. */
export function rateLimit(schedule: Schedule): Promise<string> {
  return measure({ guard: guards.rateLimit(1_000_000) }, schedule);
}

export function jwt(schedule: Schedule): Promise<string> {
  const guard = guards.jwt();
  const authorization = `Bearer ${guard.token}`;
  const forged = `${authorization.slice(0, -8)}AAAAAAAA`;
  return measure({ guard, headers: { authorization }, checkRefusal: refuses(forged, 401) }, schedule);
}

export function externalAuth(protocol: 'HTTP' | 'GRPC'): (schedule: Schedule) => Promise<string> {
  return async (schedule) => {
    using folder = scratchFolder();
    const endpoints = await loopbackEndpoints(1);
    await using _ = await startAuthService(folder.path, endpoints, protocol);
    const guard = guards.externalAuth(protocol, endpoints);
    const headers = { authorization: 'Bearer alice' };
    return await measure({ guard, headers, checkRefusal: refuses(FORBIDDEN, 403) }, schedule);
  };
}
