import { expect } from 'chai';
import { describe, it } from 'mocha';
import { patternRewrite } from './pattern-rewrite.ts';

describe('a rewrite by pattern', () => {
  for (const [pattern, replacement, target, expected] of [
    ['^/api/(.*)', '/v2/$1', '/api/a/b?q=/api/$1', '/v2/a/b?q=/api/$1'],
    ['^/old', '/new', '/old/old', '/new/old'],
    ['/v1/', '/v2/', '/a/v1/b/v1/', '/a/v2/b/v1/'],
    ['^/api', '', '/api', '/'],
    ['^/api(/|$)(.*)', '/$2', '/api//other.example', '/other.example'],
    ['^/(a)?(b)(c)$', '/$3$1$20$9', '/bc', '/cb0'],
    ['^/api/(.*)', '/v2/$1', '/other', '/other'],
    ['^/api/(.*)', '/v2/$1', '/api/http://a/$1%2F', '/v2/http://a/$1%2F'],
    ['^/api/v1/(.*)', '/one/$1', '/api//v1/a', '/one/a'],
    ['^/a/(.*)', '/x/../y/./%7e$1', '/a/b', '/y/~b'],
    ['^/a', '/b c\r\n?', '/a', '/b%20c%0D%0A%3F'],
    ['^/files(.*)', '/public/$1', '/files../secret', 400],
    ['^/(.*)-(.*)', '/public/$1$2/secret', '/.-.', 400],
    ['^/files(.*)', '/public/$1', '/files..%2Fsecret', 400],
    ['^/(.)..(.*)', '/public/$1$2./secret', '/%252e', 400],
    ['^/(..)', '/$1x', '/%20', 400],
    ['^/(.*)', '/$1$1$1', `/${'a'.repeat(30_000)}`, 400],
    ['^/api(/|$)(.*)', '/$2', `/other${'a'.repeat(60_000)}`, `/other${'a'.repeat(60_000)}`],
    ['(.{0,1000})x$', '/$1', `/${'a'.repeat(2000)}`, 414],
  ]) {
    it(`of ${pattern} to ${JSON.stringify(replacement)} makes ${target.slice(0, 30)} into ${String(expected).slice(0, 30)}`, () => {
      const head = { target };
      expect(patternRewrite({ pattern, replacement }).onRequest(head)?.status ?? head.target).to.equal(expected);
    });
  }
});
