import { expect } from 'chai';
import { describe, it } from 'mocha';
import { markPrivate } from './private-response.ts';

describe('markPrivate', () => {
  it('removes all that lets a shared cache store the response, and nothing else', () => {
    const headers = [
      ['cache-control', 'Public, max-age=60'],
      ['cache-control', 's-maxage=600, private="a, b", no-cache="c, public"'],
      ['cdn-cache-control', 'max-age=600'],
      ['surrogate-control', 'max-age=600'],
      ['etag', '"1"'],
    ];
    expect(markPrivate(headers.flat())).to.eql([
      'etag',
      '"1"',
      'cache-control',
      'private, max-age=60, no-cache="c, public"',
    ]);
  });
});
