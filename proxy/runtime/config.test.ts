import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { loadDataplaneConfig } from './config.ts';

describe('the data plane config', () => {
  let folder;
  before(() => (folder = mkdtempSync(join(tmpdir(), 'plimsoll-'))));
  after(() => rmSync(folder, { recursive: true }));
  const load = (text) => {
    writeFileSync(join(folder, 'values.yaml'), text);
    return loadDataplaneConfig(join(folder, 'values.yaml'));
  };

  it('has the shape of the Helm values, as Windows saves them too', () => {
    const lines = [
      'image: { tag: x }',
      'dataplane:',
      '  replicas: 3',
      '  config:',
      '    workers: 2  # a comment',
      '    session_persistence: { secret_key_file: /etc/key }',
      '    circuit_breaker: { max_inflight_requests: 7 }',
      '    trusted_proxies: [10.0.0.0/8, "::1"]',
      '    proxy_protocol: true',
    ];
    for (const text of [lines.join('\n'), `\uFEFF${lines.join('\r\n')}\r\n`]) {
      expect(load(text)).to.deep.include({
        workers: 2,
        sessionKeyFile: '/etc/key',
        maxInflightRequests: 7,
        trustedProxies: ['10.0.0.0/8', '::1'],
        proxyProtocol: true,
      });
    }
  });

  it("checks the rate limit store's settings at start, and quotes no password", () => {
    const store = (fields) => load(`dataplane: { config: { rate_limit: { ${fields} } } }`).rateLimitStore;
    expect(store('url: ""')).to.equal(undefined);
    expect(store('url: "rediss://me@[::1]:7000/2"')).to.include({ keyPrefix: 'plimsoll', timeoutMs: 250 });
    for (const url of ['host:6379', 'http://:hush@host', 'redis://:hush@host/a', 'redis://host?password=hush']) {
      expect(() => store(`url: "${url}"`)).to.throw(/^(?!.*hush).*rate_limit.url must be redis:/);
    }
    const url = 'url: "rediss://host"';
    expect(() => store(`${url}, password_file: ${folder}/none`)).to.throw(/password_file, .*: no such file/);
    expect(() => store(`${url}, ca_file: ${folder}/values.yaml`)).to.throw('holds no PEM certificate');
    expect(() => store('url: "redis://host", ca_file: ca.crt')).to.throw('needs a url that begins rediss://');
    expect(() => store(`${url}, key_prefix: a b`)).to.throw('key_prefix must match');
    expect(() => load('dataplane: { rateLimit: { existingSecret: a } }')).to.throw('works only through Helm');
  });

  it('takes headers to log in any case, but none that carries credentials or sessions', () => {
    const logged = (lists) =>
      load(JSON.stringify({ dataplane: { config: { access_log_headers: lists } } })).accessLogHeaders;
    const harmless = ['x-ratelimit-remaining-tokens', 'idempotency-key', 'x-auth-request-user'];
    expect(logged({ request: ['User-Agent', 'user-agent'], response: harmless })).to.eql({
      request: ['user-agent'],
      response: harmless,
    });
    for (const name of [
      'Authorization',
      'proxy-authorization',
      'Cookie',
      'set-cookie',
      'WWW-Authenticate',
      'X-API-Key',
      'x_auth_token',
      'mcp-session-id',
    ]) {
      for (const side of ['request', 'response']) {
        expect(() => logged({ [side]: ['accept', name] })).to.throw(`${side} names ${name}, which carries credentials`);
      }
    }
    expect(() => logged({ request: ['a b'] })).to.throw("request.0 must be a header's name");
    expect(() => logged({ request: Array.from({ length: 17 }, () => 'a') })).to.throw('at most 16');
  });

  it("checks the collector's URL and the ratio, and quotes no password", () => {
    const tracing = (fields) => load(`dataplane: { config: { tracing: { ${fields} } } }`).tracing;
    expect(tracing('sample_ratio: 1')).to.equal(undefined);
    expect(tracing('endpoint: "http://otel:4318"')).to.eql({ endpoint: 'http://otel:4318', sampleRatio: 0.01 });
    for (const url of ['otel:4317', 'http://me:hush@otel', 'http://otel?key=hush']) {
      expect(() => tracing(`endpoint: "${url}"`)).to.throw(/^(?!.*hush).*endpoint must be an OTLP/);
    }
    expect(() => tracing('sample_ratio: 5')).to.throw('must be a number from 0 to 1');
  });

  it('trusts no proxy, sets no limit and keeps the admin port on loopback by default', () => {
    const defaults = loadDataplaneConfig(undefined);
    expect(defaults).to.deep.include({ trustedProxies: [], maxInflightRequests: 0, adminAddress: '127.0.0.1' });
    for (const text of [
      '',
      'dataplane:',
      'dataplane: { config: { workers: null, session_persistence: { secret_key_file: "" } } }',
    ]) {
      expect(load(text)).to.eql(defaults);
    }
  });

  it("takes Helm's name for the key file", () => {
    expect(
      load('dataplane: { sessionPersistence: { sharedSecretFile: /k, sharedSecret: "" } }').sessionKeyFile,
    ).to.equal('/k');
  });

  it('takes a setting by its dotted name, as the manual lists it', () => {
    const config = load('dataplane: { config: { shutdown.drain_seconds: 3, shutdown: { delay_seconds: 2 } } }');
    expect(config).to.include({ drainMs: 3000, shutdownDelayMs: 2000 });
  });

  it('reads scalars as Helm does', () => {
    const config = load('dataplane: { config: { access_log: yes, trusted_proxies: [2001:0:0:0:0:0:0:1] } }');
    expect(config).to.deep.include({ accessLog: true, trustedProxies: ['2001:0:0:0:0:0:0:1'] });
  });

  it('gives the line of bad YAML, and none of its text', () => {
    for (const value of ['hunter2: x', '|hunter2', '*hunter2', '"hunter2', '!hunter2!', '"\\Uhunter2!"']) {
      expect(() => load(`dataplane:\n  sessionPersistence:\n    sharedSecret: ${value}`))
        .to.throw(/line 3|alias/)
        .with.property('message')
        .that.does.not.include('hunter2');
    }
  });

  const refused = {
    'dataplane: {}\n---\ndataplane: {}': 'several documents',
    'workers: 2': 'belong under dataplane.config',
    'dataplane: { config: { worker: 2 } }': 'dataplane.config.worker is not a setting',
    'dataplane: { config: { admin: { port: null } } }': 'admin.port is not a setting; there are: address',
    'dataplane: { config: { workers: "2" } }': 'dataplane.config.workers must be a whole number from 1 to 256',
    'dataplane: { config: { log_level: loud } }': 'log_level must be one of debug, info, warn, error, silent',
    'dataplane: { config: { transport: uring } }': 'transport must be one of direct, node',
    'dataplane: { config: { admin: { address: localhost } } }': 'admin.address must be an IP address',
    'dataplane: { config: { trusted_proxies: 10.0.0.0/8 } }': 'trusted_proxies must be a list',
    'dataplane: { sessionPersistence: { sharedSecretFile: 5 } }': 'secret_key_file must be a string',
    'dataplane: { config: { circuit_breaker: 5 } }': 'dataplane.config.circuit_breaker must be a mapping',
    'dataplane: { config: { circuit_breaker: { max_inflight_requests: -1 } } }': 'max_inflight_requests must be',
    'dataplane: { config: { trusted_proxies: [10.0.0.0/33] } }': '"10.0.0.0/33" is not a CIDR',
    'dataplane: { config: { proxy_protocol: true, trusted_proxies: [] } }': 'needs dataplane.config.trusted_proxies',
    'dataplane: { config: { proxy_protocol: "true" } }': 'proxy_protocol must be true or false',
    'dataplane: { sessionPersistence: { sharedSecret: s } }': 'sharedSecret works only through Helm',
    'dataplane: { sessionPersistence: { existingSecret: s }, config: { session_persistence: { secret_key_file: /k } } }':
      'second source',
  };
  for (const [text, message] of Object.entries(refused)) {
    it(`refuses ${JSON.stringify(text)}`, () =>
      expect(() => load(text))
        .to.throw(message)
        .with.property('message')
        .that.includes('values.yaml: '));
  }
});
