import { expect } from 'chai';
import { describe, it } from 'mocha';
import { gateway, route, service, to } from './testing/objects.ts';
import { messageOf, worldOf } from './testing/world.ts';

function translate(rule) {
  const world = worldOf(gateway(), service('orders'), service('shadow'), route('r', { rules: [rule] }));
  const [parent] = world.status('HTTPRoute', 'r').parents;
  return { world, parent, rule: world.config().routes.get('HTTPRoute/shop/r').rules[0] };
}

const headers = (requestHeaderModifier) => ({ type: 'RequestHeaderModifier', requestHeaderModifier });
const mirror = (name, fields = {}) => ({
  type: 'RequestMirror',
  requestMirror: { backendRef: { name, port: 8080 }, ...fields },
});
const path = { type: 'ReplacePrefixMatch', replacePrefixMatch: '/new' };
const redirect = { type: 'RequestRedirect', requestRedirect: { scheme: 'https', path } };

describe('translating filters', () => {
  it('never advises to only remove a filter that may be what authenticates', () => {
    const extensionRef = { group: 'traefik.io', kind: 'Middleware', name: 'auth' };
    for (const filter of [{ type: 'ExtensionRef', extensionRef }, { type: 'BasicAuth' }]) {
      const { world, rule } = translate({ ...to('orders'), filters: [filter] });
      expect(rule.backends).to.eql([]);
      for (const { message } of world.errors.get('HTTPRoute shop/r')) {
        expect(message)
          .to.include('anyone can reach the backend without it')
          .and.not.match(/remove/i);
      }
    }
  });

  for (const { advice, ...fields } of [
    { advice: 'cannot stop upgrades', filters: [headers({ remove: ['Upgrade'] })] },
    { advice: 'control character', filters: [headers({ set: [{ name: 'a', value: 'b\r\nc: d' }] })] },
    { advice: 'not a valid header name', filters: [headers({ remove: [':path'] })] },
    { advice: 'host can only be set', filters: [headers({ set: [{ name: 'Host', value: 'a b' }] })] },
    { advice: 'is not a valid hostname', filters: [{ type: 'URLRewrite', urlRewrite: { hostname: 'a\r\nb: c' } }] },
    {
      advice: 'not a valid hostname; correct',
      filters: [{ type: 'RequestRedirect', requestRedirect: { hostname: 'a\u010a' } }],
    },
    { advice: 'http or https', filters: [{ type: 'RequestRedirect', requestRedirect: { scheme: 'a\nb' } }] },
    ...['allowMethods', 'allowHeaders', 'exposeHeaders'].map((list) => ({
      advice: `${list}\\n" is not a valid method or header name`,
      filters: [{ type: 'CORS', cors: { [list]: ['*', `${list}\n`] } }],
    })),
    { advice: 'appears twice', filters: [headers({}), headers({})] },
    { advice: 'lacks its settings', filters: [{ type: 'CORS' }] },
    { advice: 'cannot follow', filters: [redirect, { type: 'URLRewrite', urlRewrite: {} }] },
    { advice: 'exactly one match', filters: [redirect], matches: [{ path: { type: 'Exact', value: '/' } }] },
    { advice: 'above 1', filters: [mirror('shadow', { fraction: { numerator: 101 } })] },
  ]) {
    it(`fails closed and says "${advice}"`, () => {
      const { rule, parent } = translate({ ...to('orders'), ...fields });
      expect(rule).to.eql({ matches: rule.matches, backends: [] });
      expect(messageOf(parent, 'Accepted')).to.include(advice);
    });
  }
});
