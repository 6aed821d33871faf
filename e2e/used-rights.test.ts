import { expect } from 'chai';
import { before, describe, it } from 'mocha';
import { RESOURCES } from '../operator/kube/resources.ts';
import { callsSince, OPERATOR_USER } from './support/audit-log.ts';
import { renderChart } from './support/chart.ts';
import { RELEASE_NAMESPACE } from './support/release.ts';

const NEEDS_THE_OTHERS =
  'This file judges what all the other e2e files have made the operator do on this cluster, so they must run first: ' +
  'start `npm run e2e` with no arguments';

/** Each verb on each resource that the chart can grant the operator. */
async function grants() {
  const { ofKind } = await renderChart({}, '--no-hooks');
  const bound = [...ofKind('ClusterRoleBinding'), ...ofKind('RoleBinding')].map(({ roleRef }) => roleRef.name);
  const roles = [...ofKind('ClusterRole'), ...ofKind('Role')].filter(({ metadata }) => bound.includes(metadata.name));
  return roles.flatMap(({ kind, rules }) =>
    rules.flatMap(({ apiGroups, resources, verbs, resourceNames = [undefined] }) =>
      apiGroups.flatMap((group) =>
        resources.flatMap((resource) =>
          verbs.flatMap((verb) =>
            resourceNames.map((name) => ({ group, resource, verb, name, everywhere: kind === 'ClusterRole' })),
          ),
        ),
      ),
    ),
  );
}

/** One writer serves every kind that has our status, so its table stands in for the kinds that no test here has. */
const STATUS_CALLS = Object.values(RESOURCES)
  .filter((resource) => 'hasOurStatus' in resource)
  .flatMap(({ apiVersion, plural }) => {
    const [group] = apiVersion.split('/');
    return [
      { group, resource: `${plural}/status`, verb: 'patch' },
      // After a conflict.
      { group, resource: plural, verb: 'get' },
    ];
  });

const allows = (grant, { group, resource, verb, name, namespace }) =>
  [group, resource, verb].join() === [grant.group, grant.resource, grant.verb].join() &&
  (grant.name === undefined || grant.name === name) &&
  (grant.everywhere || namespace === RELEASE_NAMESPACE);
const describeAll = (list) => [...new Set(list.map(({ verb, resource }) => `${verb} ${resource}`))];

/** Mocha runs files in the order of their names, and this one's must stay the last. */
describe("the operator's rights", () => {
  let granted, used;

  before(async () => {
    const calls = (await callsSince(new Date(0))).filter(({ user }) => user === OPERATOR_USER);
    if (calls.length === 0) throw new Error(`The operator has made no call yet. ${NEEDS_THE_OTHERS}`);
    // A server-side apply that creates its object needs both verbs.
    const creations = calls.filter(({ verb, code }) => verb === 'patch' && code === 201);
    used = [...calls, ...creations.map((call) => ({ ...call, verb: 'create' })), ...STATUS_CALLS];
    granted = await grants();
  });

  it('have each been used, in the run of the whole suite', () => {
    expect(granted).to.have.length.above(50);
    const unused = granted.filter((grant) => !used.some((call) => allows(grant, call)));
    expect(describeAll(unused), `${NEEDS_THE_OTHERS}. If they did, these rights are needless`).to.deep.equal([]);
  });

  it('reach beyond its namespace only where it has gone there', () => {
    const outside = used.filter(({ namespace }) => namespace !== RELEASE_NAMESPACE);
    const tooWide = granted.filter((grant) => grant.everywhere && !outside.some((call) => allows(grant, call)));
    expect(describeAll(tooWide), `${NEEDS_THE_OTHERS}. If they did, these rights are too wide`).to.deep.equal([]);
  });

  it('cover all that it has asked for', () => {
    expect(describeAll(used.filter((call) => !granted.some((grant) => allows(grant, call))))).to.deep.equal([]);
  });
});
