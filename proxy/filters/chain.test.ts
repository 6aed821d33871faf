import { expect } from 'chai';
import { describe, it } from 'mocha';
import { requestOf } from '../testing/replica.ts';
import { FilterChain } from './chain.ts';
import { RouteFilters } from './route-filters.ts';

const chainOf = (specs) => FilterChain.of(specs, new RouteFilters());

function sent(filter, options) {
  const request = requestOf(options);
  const head = { ...request.head };
  chainOf([filter]).steps[0].filter.onRequest(head, request);
  return head;
}

describe('a header modifier', () => {
  const edits = {
    set: [
      { name: 'a', value: 'é' },
      { name: 'host', value: 'inner' },
    ],
    add: [{ name: 'b', value: '3' }],
    remove: ['c'],
  };

  it('sets, adds and removes request headers, and can set the host', () => {
    const head = sent({ type: 'RequestHeaderModifier', ...edits }, { headers: { a: '1', b: '2', c: '9' } });
    expect(head).to.deep.include({ authority: 'inner', headers: ['b', '2', 'a', 'Ã©', 'b', '3'] });
  });

  it('drops the spaces around a value, over which an HTTP/2 peer would reject the message', () => {
    const head = sent({ type: 'RequestHeaderModifier', set: [{ name: 'a', value: '  b c ' }] }, {});
    expect(head.headers).to.eql(['a', 'b c']);
  });

  it('replaces every line of a response header', () => {
    const chain = chainOf([{ type: 'ResponseHeaderModifier', set: [{ name: 'a', value: '3' }] }]);
    expect(chain.onResponse(['a', '1', 'b', 'a', 'a', '2'], requestOf())).to.eql(['b', 'a', 'a', '3']);
  });
});

describe('a rewrite', () => {
  const prefixes = [
    ['/foo/bar', '/foo', '/xyz', '/xyz/bar'],
    ['/foo/bar', '/foo/', '/xyz/', '/xyz/bar'],
    ['/foo', '/foo', '/xyz', '/xyz'],
    ['/foo/', '/foo', '/xyz', '/xyz/'],
    ['/foo/bar', '/foo', '', '/bar'],
    ['/foo', '/foo', '/', '/'],
    ['/foo/', '/foo', '', '/'],
    ['/bar', '/', '/xyz', '/xyz/bar'],
    ['/%66oo//x/../bar?a=/b', '/f%6fo', '/xyz', '/xyz//bar?a=/b'],
    ['/foo//bar/http://x', '/foo/bar', '/xyz', '/xyz/http://x'],
  ];
  for (const [target, prefix, replacement, expected] of prefixes) {
    it(`of ${prefix} to "${replacement}" makes ${target} into ${expected}`, () => {
      expect(sent({ type: 'URLRewrite', path: { prefix, replacement } }, { target }).target).to.equal(expected);
    });
  }

  it('keeps a replacement text, whatever it holds', () => {
    const head = sent(
      { type: 'URLRewrite', hostname: 'inner', path: { replacement: 'a b\r\n?é%20%' } },
      { target: '/x?q' },
    );
    expect(head).to.include({ authority: 'inner', target: '/a%20b%0D%0A%3F%C3%A9%20%25?q' });
  });
});

describe('a redirect', () => {
  const location = (filter, options) =>
    chainOf([{ type: 'RequestRedirect', statusCode: 308, ...filter }]).steps[0].filter.preview(
      {},
      requestOf({ target: '/a/b?q', ...options }),
    ).headers[1];

  it('keeps what it does not name, and leaves out a well-known port', () => {
    expect(location({ scheme: 'https' })).to.equal('https://shop.example/a/b?q');
    expect(location({ hostname: 'new.example', port: 8443 })).to.equal('http://new.example:8443/a/b?q');
    expect(location({ port: 443, path: { prefix: '/a', replacement: '/z' } })).to.equal(
      'http://shop.example:443/z/b?q',
    );
    expect(location({ path: { replacement: '/z' } }, { host: '' })).to.equal('/z?q');
  });

  it('keeps repeated slashes, but never starts a path with them', () => {
    const strip = { path: { prefix: '/a', replacement: '/' } };
    expect(location(strip, { target: '/a//other.example//b', host: '' })).to.equal('/other.example//b');
    expect(location({}, { target: '/.//other.example//b', host: '' })).to.equal('/other.example//b');
  });

  it('stays on HTTPS behind a trusted proxy that ended it', () => {
    const behind = { trusted: ['192.0.2.1'], headers: { 'x-forwarded-proto': 'https' } };
    expect(location({ hostname: 'new.example' }, behind)).to.equal('https://new.example/a/b?q');
  });
});

describe('CORS', () => {
  function exchange(filter, options, given = []) {
    const [chain, request] = [chainOf([{ type: 'CORS', maxAge: 5, ...filter }]), requestOf(options)];
    const answer = chain.steps[0].filter.preview({}, request);
    const flat = chain.onResponse(answer?.headers ?? given, request);
    const pairs = flat.flatMap((name, index) =>
      index % 2 ? [] : [[name.replace('access-control-', ''), flat[index + 1]]],
    );
    return { ...(answer && { status: answer.status }), ...Object.fromEntries(pairs) };
  }
  const allowOrigins = ['https://app.example', 'http://*.dev.example:3000'];

  it('allows an origin by scheme, host and port', () => {
    const allowed = (origin) => exchange({ allowOrigins }, { headers: { origin } })['allow-origin'] === origin;
    expect(
      ['https://app.example', 'https://APP.example:443', 'http://a.b.dev.example:3000'].filter((o) => !allowed(o)),
    ).to.eql([]);
    const others = [
      'http://app.example',
      'https://app.example.evil',
      'http://dev.example:3000',
      'http://evil/.dev.example:3000',
      'null',
    ];
    expect(others.filter(allowed)).to.eql([]);
  });

  it("drops the backend's own permissions, and tells caches that the origin matters", () => {
    const given = ['access-control-allow-origin', '*'];
    expect(exchange({ allowOrigins }, { headers: { origin: 'https://other.example' } }, given)).to.eql({
      vary: 'Origin',
    });
  });

  it('answers a preflight itself, and spells wildcards out when credentials are allowed', () => {
    const filter = {
      allowOrigins: ['*'],
      allowMethods: ['*'],
      allowHeaders: ['*'],
      exposeHeaders: ['*'],
      allowCredentials: true,
    };
    const headers = {
      origin: 'https://a.example',
      'access-control-request-method': 'PUT',
      'access-control-request-headers': 'x',
    };
    const always = { vary: 'Origin', 'allow-origin': 'https://a.example', 'allow-credentials': 'true' };
    expect(exchange(filter, { method: 'OPTIONS', headers })).to.eql({
      ...always,
      status: 204,
      'allow-methods': 'PUT',
      'allow-headers': 'x',
      'max-age': '5',
    });
    expect(exchange(filter, { headers }, ['etag', '1'])).to.eql({ ...always, etag: '1', 'expose-headers': 'etag' });
    expect(exchange(filter, { method: 'OPTIONS', headers: { origin: headers.origin } })).not.to.have.property('status');
  });
});
