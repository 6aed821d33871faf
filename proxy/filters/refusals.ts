import { reply } from '../stats/local-reply.ts';

/** What guards answer. To add headers or change the status, spread one: `{ ...REFUSALS.rateLimited, headers }`. */
export const REFUSALS = {
  invalidFilter: reply(
    500,
    'invalid_filter',
    'proxy_configuration_error',
    'a filter of the rule is missing or invalid',
  ),
  addressDenied: reply(403, 'address_denied', 'http_request_denied', 'the client address is not allowed'),
  bodyTooLarge: reply(413, 'body_too_large', 'http_request_denied', 'the request body is too large'),
  rateLimited: reply(429, 'rate_limited', 'http_request_denied', 'the rate limit is exceeded'),
  tooManyInFlight: reply(429, 'rate_limited', 'http_request_denied', 'the concurrency limit is exceeded'),
  pathTooLong: reply(414, 'bad_request', 'http_request_error', 'the path is too long for the pattern of a filter'),
  badRewrite: reply(400, 'bad_request', 'http_request_error', 'the rewritten path is ambiguous or too long'),
} as const;
