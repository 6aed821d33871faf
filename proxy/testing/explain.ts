import { explain } from '../explain/explain.ts';
import { parseQuestion } from '../explain/question.ts';
import { TrustedProxies } from '../routing/client.ts';

/** Takes the options of `Replica.send`, or a `url`. */
export function explainIn(
  replica,
  { host = 'shop.example', target = '/', url, method, jar, headers, from = '192.0.2.1' } = {},
) {
  const question = parseQuestion({
    url: url ?? `http://${host}${target}`,
    method,
    headers: Object.entries({ ...jar?.headers, ...headers }),
    sourceIp: from,
  });
  return explain({ snapshot: replica.live, trustedProxies: new TrustedProxies([]) }, question, replica.now);
}

export function explainAt({ proxy }, body, headers = {}) {
  return fetch(`http://127.0.0.1:${proxy.adminPort}/explain`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
}
