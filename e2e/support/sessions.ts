import { expect } from 'chai';
import { eventually } from './eventually.ts';
import { Client, send } from './http.ts';

export const STICKY = { session_persistence: { sessionName: 'sticky' } };

export interface Session {
  cookie: string;
  pod: string;
}

/** A visitor with the cookie of a `STICKY` policy, and the backend pod that it is bound to. */
export function openSession(url: string): Promise<Session> {
  return eventually(async () => {
    const client = new Client({ keepAlive: false });
    const { pod } = (await client.send(url, { timeoutMs: 2000 })).echo;
    expect([...client.cookies.keys()]).to.deep.equal(['sticky']);
    return { cookie: `sticky=${client.cookies.get('sticky')}`, pod };
  });
}

/** Without a session, requests in a row would take turns between the two backend pods. */
export async function expectSession(urls: string[], { cookie, pod }: Session) {
  for (const url of urls) {
    const pods = [];
    for (let count = 0; count < 8; count++) pods.push((await send(url, { headers: { cookie } })).echo.pod);
    expect(pods, url).to.deep.equal(Array(8).fill(pod));
  }
}
