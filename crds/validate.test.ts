import { expect } from 'chai';
import { describe, it } from 'mocha';
import { describeProblems, fieldPath, validatePolicy } from './validate.ts';

const orders = { group: '', kind: 'Service', name: 'orders' };
const hash = (consistentHash) => ({ loadBalancing: { type: 'ConsistentHash', consistentHash } });
const session = (fields) => ({ session_persistence: fields });
const targets = (...targetRefs) => ({ targetRefs, ...session({}) });

function paths(spec) {
  const { errors, warnings } = validatePolicy({ targetRefs: [orders], ...spec });
  return { errors: errors.map((p) => fieldPath(p.path)), warnings: warnings.map((p) => fieldPath(p.path)) };
}

describe('validatePolicy', () => {
  const admitted = {
    'an empty session block': session({}),
    'a target without a group': targets({ kind: 'Service', name: 'orders' }),
    'a header key with its name': hash({ keyType: 'Header', headerName: 'X-Tenant-ID' }),
    'a source key without a header name': hash({ keyType: 'SourceIP' }),
    'a permanent cookie with a timeout': session({ absoluteTimeout: '500ms', cookie: { lifetimeType: 'Permanent' } }),
    'equal timeouts in different units': session({ absoluteTimeout: '1h30m', idleTimeout: '90m' }),
    'the older spellings': { sessionPersistence: { cookieConfig: { lifetimeType: 'Session' } } },
    'a limit of 0': { circuitBreaker: { maxInflightRequests: 0 } },
  };
  for (const [name, spec] of Object.entries(admitted)) {
    it(`admits ${name}`, () => expect(paths(spec)).to.eql({ errors: [], warnings: [] }));
  }

  const refused = [
    ['ConsistentHash alone', hash(undefined), 'loadBalancing.consistentHash.keyType'],
    ['a hash without a key type', hash({ headerName: 'a' }), 'loadBalancing.consistentHash.keyType'],
    ['a header key without a name', hash({ keyType: 'Header' }), 'loadBalancing.consistentHash.headerName'],
    ['an empty header name', hash({ keyType: 'Header', headerName: '' }), 'loadBalancing.consistentHash.headerName'],
    [
      'a header name that is no token',
      hash({ keyType: 'Header', headerName: 'a\n' }),
      'loadBalancing.consistentHash.headerName',
    ],
    ['a target of another kind', targets({ ...orders, kind: 'Pod' }), 'targetRefs[0].kind'],
    ['a target of another group', targets({ ...orders, group: 'core' }), 'targetRefs[0].group'],
    ['a target listed twice', targets(orders, { kind: 'Service', name: 'orders' }), 'targetRefs[1]'],
    [
      'Permanent without a timeout',
      session({ cookie: { lifetimeType: 'Permanent' } }),
      'session_persistence.absoluteTimeout',
    ],
    [
      'the same in the older spellings',
      { sessionPersistence: { cookieConfig: { lifetimeType: 'Permanent' } } },
      'sessionPersistence.absoluteTimeout',
    ],
    ['a zero absolute timeout', session({ absoluteTimeout: '0h0ms' }), 'session_persistence.absoluteTimeout'],
    ['a zero idle timeout', session({ idleTimeout: '0s' }), 'session_persistence.idleTimeout'],
    ['a name that is no cookie name', session({ sessionName: 'a; Domain=x' }), 'session_persistence.sessionName'],
    ['both session spellings', { ...session({}), sessionPersistence: {} }, 'sessionPersistence'],
    ['both cookie spellings', session({ cookie: {}, cookieConfig: {} }), 'session_persistence.cookieConfig'],
  ];
  for (const [name, spec, field] of refused) {
    it(`refuses ${name}`, () => expect(paths(spec).errors).to.eql([`spec.${field}`]));
  }

  const warned = [
    [
      'an incomplete hash beside another strategy',
      { loadBalancing: { consistentHash: { keyType: 'Header' } } },
      'spec.loadBalancing.consistentHash',
    ],
    [
      'an idle timeout above the absolute one',
      session({ absoluteTimeout: '1s', idleTimeout: '1001ms' }),
      'spec.session_persistence.idleTimeout',
    ],
    ['a policy with no feature', {}, 'spec'],
  ];
  for (const [name, spec, field] of warned) {
    it(`only warns of ${name}`, () => expect(paths(spec)).to.eql({ errors: [], warnings: [field] }));
  }

  it('reports every problem at once, each with its field and its fix', () => {
    const { errors } = validatePolicy({
      targetRefs: [orders],
      ...session({ idleTimeout: '0s' }),
      ...hash({ keyType: 'Header' }),
    });
    expect(describeProblems(errors)).to.equal(
      'spec.session_persistence.idleTimeout: must be above zero; omit it for no limit. ' +
        'spec.loadBalancing.consistentHash.headerName: is required when keyType is Header; ' +
        'name the header to hash, such as x-tenant-id',
    );
  });
});
