// HTTP's Basic scheme, RFC 7617.
import type { BasicAuth } from '../../../snapshot/route-filter.ts';
import type { RequestHead } from '../../http/exchange.ts';
import { headerValue } from '../../http/headers.ts';
import { reply, type LocalReply } from '../../stats/local-reply.ts';
import type { Filter, FilterContext, PreviewCallbacks } from '../filter.ts';
import { ProtectedHeaders } from '../protected-headers.ts';
import { REFUSALS } from '../refusals.ts';
import { MAX_PASSWORD_BYTES } from './limits.ts';
import { Users, type Credentials } from './users.ts';

export const BASIC_REFUSALS = {
  wrong: reply(401, 'unauthenticated', 'http_request_denied', 'the user or password is missing or wrong'),
  busy: reply(503, 'auth_unavailable', 'connection_limit_reached', 'too many passwords are waiting to be checked'),
} as const;

const BASIC = /^basic +([+/a-z0-9]+=*)$/i;
const AUTHORIZATION = new ProtectedHeaders(['authorization']);

type Verdict = LocalReply | undefined;

function credentialsOf({ headers }: RequestHead): Credentials | undefined {
  const bytes = Buffer.from(BASIC.exec(headerValue(headers, 'authorization') ?? '')?.[1] ?? '', 'base64');
  const colon = bytes.indexOf(':');
  const password = bytes.subarray(colon + 1);
  // bcrypt repeats a password with NULs between, so `a\0a` would pass for `a`.
  if (colon < 0 || password.length > MAX_PASSWORD_BYTES || password.includes(0)) return undefined;
  return { user: bytes.toString('utf8', 0, colon), password };
}

export function basicAuth({ secret, realm }: BasicAuth, context: FilterContext): Filter {
  const quoted = Buffer.from(realm.replace(/["\\]/g, '\\$&')).toString('latin1');
  const wrong = { ...BASIC_REFUSALS.wrong, headers: ['www-authenticate', `Basic realm="${quoted}", charset="UTF-8"`] };
  let users: Users | undefined;

  const cannotCheck = (error: Error): Verdict => {
    context.services.warn?.('a password could not be checked', { filter: context.name, reason: error.message });
    return REFUSALS.invalidFilter;
  };

  const judge = (head: RequestHead, callbacks: PreviewCallbacks): Verdict | Promise<Verdict> => {
    const current = context.secret(secret);
    if (!current) return REFUSALS.invalidFilter;
    if (users?.secret !== current) users = new Users(current);
    const credentials = credentialsOf(head);
    if (!credentials) return wrong;
    const result = users.check(credentials);
    if (result === undefined) return BASIC_REFUSALS.busy;
    const conclude = (isRight: boolean): Verdict | Promise<Verdict> => {
      // The Secret has changed meanwhile.
      if (context.secret(secret) !== current) return judge(head, callbacks);
      if (!isRight) return wrong;
      callbacks.setHeaders(AUTHORIZATION, []);
      return undefined;
    };
    return result === true ? conclude(true) : result.then(conclude, cannotCheck);
  };

  return {
    onRequest(head, _request, resume, callbacks) {
      const verdict = judge(head, callbacks);
      if (!(verdict instanceof Promise)) return verdict;
      void verdict.then(resume);
      return 'pause';
    },
    preview: (head, _request, callbacks) => judge(head, callbacks),
  };
}
