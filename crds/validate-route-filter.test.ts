import { expect } from 'chai';
import { describe, it } from 'mocha';
import { quantityValue } from './quantity.ts';
import { validateRouteFilter } from './validate-route-filter.ts';
import { describeProblems, fieldPath } from './validate.ts';

const deny = (...cidrs) => ({ clientAddresses: { deny: cidrs } });
const size = (maxRequestBodySize) => ({ maxRequestBodySize });
const jwt = (fields) => ({ jwt: { issuer: 'a', audiences: ['b'], jwks: { secretRef: { name: 'keys' } }, ...fields } });
const claims = (...headers) => jwt({ claimsToHeaders: headers.map((header) => ({ claim: 'sub', header })) });
const auth = (fields) => ({ externalAuth: { protocol: 'HTTP', backendRef: { name: 'a', port: 80 }, ...fields } });
const rate = (fields) => ({ rateLimit: { requests: 1, per: '1s', ...fields } });
const rewrite = (pattern, replacement) => ({ rewrite: { pattern, replacement } });
const redirect = (location, pattern) => ({ redirect: { location, pattern } });

describe('validateRouteFilter', () => {
  for (const spec of [
    deny('0.0.0.0/0', '10.1.2.3', '10.1.2.3/8', '::/0', '2001:DB8::1/128', '::1'),
    deny(),
    size(1024),
    size('1.5Gi'),
    jwt({ jwks: { uri: 'https://login.example.com:8443/keys?p=1' } }),
    { jwt: { jwks: { configMapRef: { name: 'keys' } } } },
    claims('X-Tenant-ID', 'authorization'),
    auth({ http: { path: '/oauth2/auth', allowedHeaders: ['Cookie'], allowedResponseHeaders: ['X-User'] } }),
    auth({ protocol: 'GRPC' }),
    rate({ per: '24h', by: { keyType: 'SourceIP' } }),
    rewrite('(?i)^/api(/|$)(.*)', '/v2/$2%20'),
    rewrite('^/api', ''),
    redirect('{scheme}://www.{hostname}:8443{path}{query}'),
    redirect('{path}/'),
    redirect('https://example.com/#/$1', '^/(.*)'),
    auth({ http: { forwardAuth: { path: '/auth?a=b&c' }, signInUrl: '/start?rd={path}' } }),
  ]) {
    it(`admits ${JSON.stringify(spec)}`, () =>
      expect(validateRouteFilter(spec)).to.deep.include({ errors: [], warnings: [] }));
  }

  const notCidrs = [
    '',
    '10.0.0',
    '010.0.0.1',
    '10.0.0.0/',
    '10.0.0.0/8, 11.0.0.0/8',
    '10.0.0.0/255.0.0.0',
    'fe80::1%eth0',
  ];
  for (const [spec, problem] of [
    [{}, 'spec: sets no part'],
    ...['https://example.com$1', 'https://$1/', 'https://example.com{query}', '//example.com', '$1', ''].map((url) => [
      redirect(url, '(.*)'),
      'spec.redirect.location: must start with',
    ]),
    [redirect('/{uri}'), 'spec.redirect.location: has an unknown variable'],
    [redirect('/$request_uri'), 'spec.redirect.location: has an unknown variable'],
    [redirect('/a\r\nb'), 'spec.redirect.location: has "\\r"'],
    [redirect('/$2', '(a)'), 'spec.redirect.location: uses $2'],
    [{ directResponse: { statusCode: 204, body: 'a' } }, 'spec.directResponse.body: cannot be sent'],
    [{ basicAuth: { secretRef: { name: 'a' }, realm: 'a\nb' } }, 'spec.basicAuth.realm: has a control character'],
    [{ clientCertificateHeaders: {} }, 'spec.clientCertificateHeaders: names no header'],
    [{ clientCertificateHeaders: { subject: 'Host' } }, 'spec.clientCertificateHeaders.subject: Host controls'],
    [
      { clientCertificateHeaders: { subject: 'a', issuer: 'A' } },
      'spec.clientCertificateHeaders.issuer: is already set',
    ],
    [auth({ http: { forwardAuth: { path: '/a b' } } }), 'spec.externalAuth.http.forwardAuth.path: must start'],
    [
      auth({ http: { forwardAuth: { path: '/a' }, path: '/b' } }),
      'spec.externalAuth.http.forwardAuth: does not go with path',
    ],
    [auth({ http: { signInUrl: 'start' } }), 'spec.externalAuth.http.signInUrl: must start'],
    [rate({ exempt: ['office'] }), 'spec.rateLimit.exempt[0]: "office" is not a CIDR'],
    [{ ...size(1), later: {} }, 'spec.later: is not a field of this release'],
    [jwt({ scopes: ['admin'] }), 'spec.jwt.scopes: is not a field of this release'],
    [auth({ forwardBody: { maxSize: 2 ** 23 + 1 } }), 'forwardBody.maxSize: must be at most 8388608'],
    [rewrite('(.{0,1000})'.repeat(90), '/'), 'spec.rewrite.pattern: is longer than 5000 characters'],
    [{ clientAddresses: {} }, 'spec.clientAddresses: has no list'],
    [{ clientAddresses: { allow: [] } }, 'spec.clientAddresses.allow: is empty'],
    ...notCidrs.map((cidr) => [deny('::1', cidr), `deny[1]: "${cidr}" is not a CIDR`]),
    [deny('10.0.0.0/33'), 'at most /32'],
    [deny('::/129'), 'at most /128'],
    [deny('::ffff:a00:1'), 'write it as IPv4'],
    ...['10MB', '10K', '10 Mi', '', -1].map((text) => [size(text), 'is not a size']),
    [size('10m'), 'for megabytes, write M or Mi'],
    [size('1e999'), 'must be below 8Pi'],
    [jwt({ jwks: {} }), 'spec.jwt.jwks: has no source'],
    [jwt({ jwks: { uri: 'https://a.test', secretRef: { name: 'a' } } }), 'has uri and secretRef; keep only one'],
    ...['http://a.test', 'a.test/keys', 'https://a.test/\nkeys'].map((uri) => [
      jwt({ jwks: { uri } }),
      'jwks.uri: must be an HTTPS URL',
    ]),
    [jwt({ jwks: { uri: 'https://me:hush@a.test' } }), 'holds a user or password'],
    [claims('x user'), 'claimsToHeaders[0].header: "x user" is not a header name'],
    [claims('Content-Length'), 'cannot be set'],
    [claims('x-a', 'X-A'), 'claimsToHeaders[1].header: is already set at index 0'],
    [auth({ backendRef: { kind: 'Pod', name: 'a' } }), 'spec.externalAuth.backendRef.kind'],
    [auth({ backendRef: { group: 'apps', name: 'a' } }), 'spec.externalAuth.backendRef.group'],
    [auth({ grpc: {} }), 'spec.externalAuth.grpc: does not apply'],
    [auth({ protocol: 'GRPC', grpc: { allowedHeaders: ['a:'] } }), 'grpc.allowedHeaders[0]'],
    [auth({ http: { allowedResponseHeaders: ['Host'] } }), 'allowedResponseHeaders[0]: Host controls'],
    [auth({ http: { path: '/a?b' } }), 'http.path: must hold only'],
    [auth({ http: { path: '/a/%2E./b' } }), 'http.path: has a segment'],
    [rate({ per: '0s' }), 'per: must be above zero'],
    [rate({ per: '24h1s' }), 'per: must be at most 24h'],
    [rate({ by: { keyType: 'Header' } }), 'spec.rateLimit.by.headerName: is required'],
    [rate({ by: { keyType: 'SourceIP', headerName: 'a' } }), 'by.headerName: does not apply'],
    [rewrite('^/(?!a)', '/$1'), 'spec.rewrite.pattern: is not an RE2'],
    [rewrite('^/(?:a)(b)', '/$2$2'), 'uses $2, but the pattern has 1 group;'],
    [rewrite('(a)', '/$0'), 'use $1 to $9'],
    [rewrite('(a)', '/\\1'), 'has a backslash'],
    ...['/a?b', '/a\r\nb', '/%zz', '/\u212a'].map((text) => [rewrite('a', text), 'write it as %XX']),
  ]) {
    it(`refuses ${JSON.stringify(spec)}`, () => {
      const { errors } = validateRouteFilter(spec);
      expect(errors).to.have.length(1);
      expect(describeProblems(errors)).to.include(problem).and.not.include('hush');
    });
  }

  it('reports the problems of all parts at once', () => {
    const spec = {
      ...deny('a'),
      ...size('a'),
      ...claims('te'),
      ...auth({ grpc: {} }),
      ...rate({ per: '0s' }),
      ...rewrite('(', '/'),
    };
    expect(validateRouteFilter(spec).errors.map(({ path }) => path[1])).to.eql(Object.keys(spec));
  });

  it('counts the errors of a long list beyond the first twenty', () => {
    const { errors } = validateRouteFilter(deny(...Array(10_000).fill('a')));
    expect(errors).to.have.length(21);
    expect(errors[20].message).to.include('9980 more');
  });

  it("warns of a provider's key set without issuer and audiences, and of a size of 0", () => {
    const { errors, warnings } = validateRouteFilter({ ...size(0), jwt: { jwks: { uri: 'https://a.test' } } });
    expect(errors).to.eql([]);
    expect(warnings.map(({ path }) => fieldPath(path))).to.eql([
      'spec.maxRequestBodySize',
      'spec.jwt.issuer',
      'spec.jwt.audiences',
    ]);
  });
});

describe('quantityValue', () => {
  it('reads each notation of Kubernetes', () => {
    const quantities = [7, '7', '+.5Ki', '10Mi', '1.1k', '2G', '1E', '1E3', '250m'];
    expect(quantities.map(quantityValue)).to.eql([7, 7, 512, 10_485_760, 1100, 2e9, 1e18, 1000, 0.25]);
  });
});
