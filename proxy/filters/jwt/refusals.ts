import { reply, type LocalReply } from '../../stats/local-reply.ts';

const CHALLENGE = 'Bearer realm="plimsoll"';

function unauthenticated(details: string, challenge: string): LocalReply {
  return { ...reply(401, 'unauthenticated', 'http_request_denied', details), headers: ['www-authenticate', challenge] };
}

function invalidToken(details: string): LocalReply {
  return unauthenticated(details, `${CHALLENGE}, error="invalid_token", error_description="${details}"`);
}

/** With the challenges of RFC 6750, section 3. A request without a token is told no error. */
export const JWT_REFUSALS = {
  missing: unauthenticated('the request has no bearer token', CHALLENGE),
  malformed: invalidToken('the token is malformed'),
  algorithm: invalidToken('the algorithm of the token is not allowed'),
  unknownKey: invalidToken('the key set has no key for the token'),
  signature: invalidToken('the signature of the token is wrong'),
  expired: invalidToken('the token has expired'),
  early: invalidToken('the token is not valid yet'),
  iss: invalidToken('the token has another issuer'),
  aud: invalidToken('the token has another audience'),
  rounded: invalidToken('a claim of the token is too large a number'),
  noKeys: invalidToken('the key set is unavailable'),
  busy: reply(503, 'auth_unavailable', 'connection_limit_reached', 'too many tokens are waiting to be verified'),
} as const;
