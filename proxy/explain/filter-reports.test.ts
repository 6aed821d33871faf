import { expect } from 'chai';
import { describe, it } from 'mocha';
import { explainIn } from '../testing/explain.ts';
import { Replica } from '../testing/replica.ts';
import { cluster, hashBy, named, pods, route, routeFilter, rule } from '../testing/snapshots.ts';
import { explanationText } from './text.ts';

const GUARD = {
  clientAddresses: { deny: ['198.51.100.0/24'] },
  maxRequestBodySize: 10,
  rewrite: { pattern: '^/a', replacement: '/b' },
};
const AUTH = { type: 'ExternalAuth', protocol: 'HTTP', cluster: 'ns/a:80' };

function replicaWith(filters, ...more) {
  const backend = cluster('a', pods('a', 4), hashBy('Header', 'x-tenant'));
  return new Replica([routeFilter('guard', GUARD), route(rule({ a: 1 }, {}, { filters })), backend, ...more]);
}

const verdicts = ({ filters }) => filters.map(({ verdict }) => verdict);

describe('explaining filters', () => {
  it('lists them in order, and says which answers', async () => {
    const replica = replicaWith([named('guard')]);
    expect(verdicts(await explainIn(replica))).to.eql(['passes', 'passes', 'passes']);
    expect((await explainIn(replica, { from: '198.51.100.1' })).reply.status).to.equal(403);
    const text = explanationText(await explainIn(replica, { headers: { 'content-length': '11' } }));
    expect(text).to.match(/^Gets 413: the request body is too large\n/);
    expect(text).to.include(
      [
        'Filters   clientAddresses of ns/guard: passes',
        '          maxRequestBodySize of ns/guard: answers 413',
        '          rewrite of ns/guard: not reached',
      ].join('\n'),
    );
  });

  it('names one that is missing', async () => {
    const { reply, filters } = await explainIn(replicaWith([named('gone')]));
    expect(reply.status).to.equal(500);
    expect(filters).to.eql([{ type: 'RouteFilter', routeFilter: 'ns/gone', verdict: 'answers', reply }]);
  });

  it('gives the endpoint on condition that an auth service agrees', async () => {
    const explanation = await explainIn(replicaWith([AUTH]), { headers: { 'x-tenant': 'acme' } });
    expect(verdicts(explanation)).to.eql(['undecided']);
    expect(explanationText(explanation)).to.match(
      /^Goes to ns\/a-\d.*\nunless a filter refuses it first: ExternalAuth\n/,
    );
  });

  it('gives none if the auth service sets the hash key, whatever the client sent', async () => {
    const replica = replicaWith([{ ...AUTH, allowedResponseHeaders: ['x-tenant'] }]);
    const explanation = await explainIn(replica, { headers: { 'x-tenant': 'forged' } });
    expect(explanation.outcomes).to.eql([{ probability: 1, backend: 'ns/a:80', undecided: true }]);
    expect(explanationText(explanation)).to.include(
      'Hash key  not known here: a filter or the proxy sets header x-tenant',
    );
  });
});
