import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { renderProxyObjects, renderServiceAccount } from '../render.ts';

const { dataplane } = parse(readFileSync(new URL('../../../charts/plimsoll/values.yaml', import.meta.url), 'utf8'));

export const PLAN = {
  namespace: 'shop',
  name: 'web',
  uid: 'gateway-uid',
  ports: [{ port: 80, protocol: 'TCP' as const }],
  labels: {},
  annotations: {},
};

/** The chart's defaults, with these top-level `dataplane` values replaced. */
export function contextWith(values = {}, caBundle = 'CA') {
  return {
    dataplane: { ...dataplane, image: 'plimsoll:1', imagePullPolicy: 'IfNotPresent', ...values },
    operator: { address: '10.0.0.1:9444', hostname: 'plimsoll.system.svc' },
    caBundle,
  };
}

export function render(changes = {}, values = {}, caBundle?, accountUid = 'account-uid'): any {
  const plan = { ...PLAN, ...changes };
  const objects = renderProxyObjects(plan, accountUid, contextWith(values, caBundle));
  return JSON.parse(JSON.stringify({ ServiceAccount: renderServiceAccount(plan), ...objects }));
}

export function appliedBy(manager, fieldsV1 = {}) {
  return [{ manager, operation: 'Apply', fieldsV1 }];
}
