import assert from 'node:assert/strict';
import { ENDPOINT_HEADER } from '../backend.ts';
import type { Contender } from '../contender.ts';
import { haproxy } from '../contenders/haproxy.ts';
import { plimsoll } from '../contenders/plimsoll.ts';
import { traefik } from '../contenders/traefik.ts';
import { measureEfficiency, type Schedule } from '../efficiency.ts';
import { efficiencyTable } from '../report.ts';

const REPLY_BYTES = 100;

async function get(url: string, headers: Record<string, string>): Promise<Headers> {
  const response = await fetch(url, { headers });
  assert.equal(response.status, 200);
  assert.equal((await response.text()).length, REPLY_BYTES);
  return response.headers;
}

/** Starts a session, and makes sure that it is the cookie that steers: other tenants' keys must not move it. */
async function requestHeaders(url: string): Promise<Record<string, string>> {
  const tenant = { 'x-tenant-id': 'acme' };
  const first = await get(url, tenant);
  const cookie = first.get('set-cookie')?.split(';')[0];
  assert(cookie, `${url} set no cookie`);
  for (let other = 0; other < 20; other++) {
    const next = await get(url, { cookie, 'x-tenant-id': `tenant-${other}` });
    assert.equal(next.get(ENDPOINT_HEADER), first.get(ENDPOINT_HEADER), `${url} did not keep the session`);
    assert.equal(next.get('set-cookie'), null, `${url} did not accept its cookie`);
  }
  return { ...tenant, cookie };
}

/** HTTP/1.1 under examples/orders-policy.yaml, with a valid cookie on every request. */
export async function sticky(
  schedule: Schedule,
  contenders: readonly Contender[] = [plimsoll, traefik, haproxy],
): Promise<string> {
  const workload = { contenders, endpoints: 4, connections: 64, replyBytes: REPLY_BYTES, requestHeaders };
  return efficiencyTable(await measureEfficiency(workload, schedule));
}
