// The requests of a load. Each is tried first, to make sure that the proxy does the work.
import assert from 'node:assert/strict';
import { inParallel, range } from '../batches.ts';
import { ENDPOINT_HEADER, get, type Ask, type Reply, type RequestHeaders } from './client.ts';
import { COUNTER } from './load.ts';

interface Session {
  readonly headers: RequestHeaders;
  readonly endpoint: unknown;
}

function cookieOf(headers: Reply['headers']): string | undefined {
  return headers['set-cookie']?.[0]?.split(';')[0];
}

async function start(url: string, tenant: string, ask: Ask = get): Promise<Session> {
  const { status, headers } = await ask(url, { 'x-tenant-id': tenant });
  assert.equal(status, 200);
  const cookie = cookieOf(headers);
  assert(cookie, `${url} set no cookie`);
  return { headers: { 'x-tenant-id': tenant, cookie }, endpoint: headers[ENDPOINT_HEADER] };
}

async function resume(url: string, session: Session, more: RequestHeaders, ask: Ask = get): Promise<RequestHeaders> {
  const request = { ...session.headers, ...more };
  const { status, headers } = await ask(url, request);
  assert.equal(status, 200);
  assert.equal(headers[ENDPOINT_HEADER], session.endpoint, `${url} did not keep the session`);
  // nginx repeats a cookie that it accepts. HAProxy renews the dates after a `|` when a second has passed.
  const [sent, set] = [session.headers.cookie, cookieOf(headers)].map((cookie) => cookie?.split('|')[0]);
  assert.equal(set ?? sent, sent, `${url} did not accept its cookie`);
  return request;
}

/** It must be the cookie that steers: other tenants' keys must not move it. */
export async function oneSession(url: string, ask: Ask = get): Promise<RequestHeaders> {
  const session = await start(url, 'acme', ask);
  for (let other = 0; other < 20; other++) await resume(url, session, { 'x-tenant-id': `tenant-${other}` }, ask);
  return session.headers;
}

/** `dress` adds to a session's headers. */
export async function oneSessionAs(
  url: string,
  dress: (session: RequestHeaders) => RequestHeaders,
): Promise<RequestHeaders> {
  const session = await start(url, 'acme');
  const headers = dress(session.headers);
  for (let other = 0; other < 20; other++) await resume(url, session, { ...headers, 'x-tenant-id': `tenant-${other}` });
  return headers;
}

export async function oneSessionAt(url: string, addresses: readonly RequestHeaders[]): Promise<RequestHeaders[]> {
  const session = await start(url, 'acme');
  return inParallel(addresses, 32, (address) => resume(url, session, address));
}

/** Sessions that start together on one endpoint may get the same cookie, so it starts more until enough differ. */
export async function manySessions(url: string, count: number): Promise<RequestHeaders[]> {
  const byCookie = new Map<unknown, Session>();
  for (let started = 0; byCookie.size < count;) {
    assert(started < 50 * count, `${url} gives too few different cookies`);
    const tenants = range(count - byCookie.size, () => `tenant-${started++}`);
    await inParallel(tenants, 32, async (tenant) => {
      const session = await start(url, tenant);
      byCookie.set(session.headers.cookie, session);
    });
  }
  return inParallel([...byCookie.values()], 32, (session) => resume(url, session, {}));
}

/** No session, and a tenant that has not been seen before. */
export async function newKeys(url: string): Promise<RequestHeaders> {
  const sessions = await Promise.all(range(20, (n) => start(url, `tenant-${n}`)));
  assert(new Set(sessions.map(({ endpoint }) => endpoint)).size > 10, `${url} does not spread keys`);
  return { 'x-tenant-id': `tenant-${COUNTER}` };
}

export async function noSession(url: string): Promise<RequestHeaders[]> {
  await start(url, 'acme');
  return range(1000, (n) => ({ 'x-tenant-id': `tenant-${n}` }));
}
