import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { describe, it } from 'mocha';
import { BASIC_REFUSALS } from '../filters/basic-auth/basic-auth.ts';
import { AUTH_REFUSALS } from '../filters/external-auth/check.ts';
import { JWT_REFUSALS } from '../filters/jwt/refusals.ts';
import { REFUSALS } from '../filters/refusals.ts';
import { REPLIES } from './local-replies.ts';

describe("the proxy's own replies", () => {
  it('each have a row in the troubleshooting page, with their status, error and cause', () => {
    const page = readFileSync(new URL('../../docs/troubleshooting.md', import.meta.url), 'utf8');
    for (const { status, proxyStatus, details } of [
      REPLIES,
      REFUSALS,
      JWT_REFUSALS,
      AUTH_REFUSALS,
      BASIC_REFUSALS,
    ].flatMap(Object.values)) {
      expect(page).to.include(`| ${status} | \`${/error=(\w+)/.exec(proxyStatus)[1]}\` | ${details} |`);
    }
  });
});
