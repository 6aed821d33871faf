// The same guard for Plimsoll and for Envoy.
import { createSign, generateKeyPairSync } from 'node:crypto';
import { range } from '../batches.ts';
import type { Endpoints } from '../orders-site.ts';
import type { Guard } from './contender.ts';
import { extension, staticCluster } from './contenders/envoy.ts';
import { endpointSlice, manifest, service } from './objects.ts';

/** 10,000 ranges of which no two touch. Only the last holds the load's address, and none holds 127.0.0.2. */
export function addressList(): Guard {
  const allow = [...range(9999, (n) => `${20 + (n % 200)}.${Math.floor(n / 200)}.1.0/24`), '127.0.0.1/32'];
  const ranges = allow
    .map((cidr) => cidr.split('/'))
    .map(([ip, bits]) => ({ address_prefix: ip, prefix_len: Number(bits) }));
  const action = (name: string): object => ({
    action: { name, typed_config: { '@type': 'type.googleapis.com/envoy.config.rbac.v3.Action', name, action: name } },
  });
  // Envoy searches this matcher's ranges in a trie. It would try a policy's principals one by one.
  const trie = {
    '@type': 'type.googleapis.com/xds.type.matcher.v3.IPMatcher',
    range_matchers: [{ ranges, on_match: action('ALLOW') }],
  };
  const input = extension('source', 'matching.common_inputs.network.v3.SourceIPInput', {});
  const matcher = {
    matcher_tree: { input, custom_match: { name: 'ranges', typed_config: trie } },
    on_no_match: action('DENY'),
  };
  return {
    spec: { clientAddresses: { allow } },
    envoyFilter: extension('rbac', 'filters.http.rbac.v3.RBAC', { matcher }),
  };
}

/** A bucket for each tenant. */
export function rateLimit(perSecond: number): Guard {
  const bucket = (tokens: number): object => ({ max_tokens: tokens, tokens_per_fill: tokens, fill_interval: '1s' });
  const always = { default_value: { numerator: 100 } };
  return {
    spec: { rateLimit: { requests: perSecond, per: '1s', by: { keyType: 'Header', headerName: 'x-tenant-id' } } },
    envoyFilter: extension('rate', 'filters.http.local_ratelimit.v3.LocalRateLimit', {
      stat_prefix: 'rate',
      filter_enabled: always,
      filter_enforced: always,
      token_bucket: bucket(1e9),
      always_consume_default_token_bucket: false,
      rate_limits: [{ actions: [{ request_headers: { header_name: 'x-tenant-id', descriptor_key: 'tenant' } }] }],
      descriptors: [{ entries: [{ key: 'tenant' }], token_bucket: bucket(perSecond) }],
      max_dynamic_descriptors: 10_000,
    }),
  };
}

/** RS256, with one claim copied to a header. Both proxies cache verified tokens, and forward them. */
export function jwt(): Guard & { readonly token: string } {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const keys = JSON.stringify({ keys: [{ ...publicKey.export({ format: 'jwk' }), kid: 'a', alg: 'RS256' }] });
  const checks = { issuer: 'https://login.example', audiences: ['shop'] };
  const claims = { iss: checks.issuer, aud: 'shop', sub: 'alice', exp: Math.floor(Date.now() / 1000) + 86_400 };
  const signed = [{ alg: 'RS256', kid: 'a' }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  const provider = {
    ...checks,
    local_jwks: { inline_string: keys },
    forward: true,
    jwt_cache_config: {},
    claim_to_headers: [{ claim_name: 'sub', header_name: 'x-user' }],
  };
  return {
    token: `${signed}.${createSign('sha256').update(signed).sign(privateKey, 'base64url')}`,
    spec: {
      jwt: {
        ...checks,
        jwks: { configMapRef: { name: 'keys' } },
        claimsToHeaders: [{ claim: 'sub', header: 'x-user' }],
      },
    },
    objects: [manifest('v1', 'ConfigMap', 'keys', { data: { 'jwks.json': keys } })],
    envoyFilter: extension('jwt', 'filters.http.jwt_authn.v3.JwtAuthentication', {
      providers: { login: provider },
      rules: [{ match: { prefix: '/' }, requires: { provider_name: 'login' } }],
    }),
  };
}

export function externalAuth(protocol: 'HTTP' | 'GRPC', endpoints: Endpoints): Guard {
  const server =
    protocol === 'GRPC'
      ? { grpc_service: { envoy_grpc: { cluster_name: 'auth' }, timeout: '10s' } }
      : { http_service: { server_uri: { uri: 'http://auth', cluster: 'auth', timeout: '10s' } } };
  return {
    spec: { externalAuth: { protocol, backendRef: { name: 'auth', port: 8080 }, [protocol.toLowerCase()]: {} } },
    objects: [service('auth'), endpointSlice('auth', endpoints)],
    envoyFilter: extension('auth', 'filters.http.ext_authz.v3.ExtAuthz', { transport_api_version: 'V3', ...server }),
    envoyClusters: [staticCluster('auth', endpoints, protocol === 'GRPC')],
  };
}
