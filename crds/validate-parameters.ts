import { isIP } from 'node:net';
import { schema } from './gatewayparameters-schema.generated.ts';
import type { GatewayParametersSpec } from './gatewayparameters.generated.ts';
import { quantityValue } from './quantity.ts';
import { SECRET_HEADER } from './secret-headers.generated.ts';
import { checkCidrs } from './validate-addresses.ts';
import { checkFields } from './validate-fields.ts';
import { checkAnnotations, checkLabels, checkOwnLabels, checkPodAnnotations } from './validate-metadata.ts';
import { ValidationResult } from './validation.ts';

const RESOURCE_NAME = /^(cpu|memory|ephemeral-storage|hugepages-.+|.+\/.+)$/;

/**
 * The spec is merged into the release's values, so any other field would set one of those. The API server drops such
 * fields, but the copy in a Gateway's ConfigMap has no schema.
 */
const OTHER_FIELD = "cannot be set for one Gateway; remove it, or set it in the release's Helm values";

function checkScaling({ replicas, autoscaling = {} }: GatewayParametersSpec, result: ValidationResult): void {
  const { enabled, minReplicas = 1, maxReplicas = Infinity } = autoscaling;
  if (minReplicas > maxReplicas) {
    const message = `${minReplicas} is above maxReplicas, ${maxReplicas}; lower it, or raise maxReplicas`;
    result.error(['spec', 'autoscaling', 'minReplicas'], message);
  }
  if (enabled && typeof replicas === 'number') {
    result.warn(['spec', 'replicas'], 'has no effect while autoscaling is enabled; set autoscaling.minReplicas');
  }
}

function checkBudget({ podDisruptionBudget }: GatewayParametersSpec, result: ValidationResult): void {
  const most = podDisruptionBudget?.maxUnavailable ?? 0;
  if (typeof most === 'number' ? most >= 0 && most < 2 ** 31 : /^(\d\d?|100)%$/.test(most)) return;
  const message = 'must be a number of pods without quotes, such as 1, or a percentage up to 100%';
  result.error(['spec', 'podDisruptionBudget', 'maxUnavailable'], message);
}

function checkService({ service = {} }: GatewayParametersSpec, result: ValidationResult): void {
  const path = ['spec', 'service'];
  const { type = 'LoadBalancer', loadBalancerSourceRanges: ranges = [] } = service;
  checkOwnLabels(service.labels, [...path, 'labels'], result);
  checkAnnotations(service.annotations, [...path, 'annotations'], result);
  checkCidrs(ranges, [...path, 'loadBalancerSourceRanges'], result);
  const bare = ranges.findIndex((range) => isIP(range));
  if (bare >= 0) {
    const message = 'has no prefix length, which a Service needs; add /32 to an IPv4 address, or /128 to an IPv6 one';
    result.error([...path, 'loadBalancerSourceRanges', bare], message);
  }
  if (type !== 'LoadBalancer' && ranges.length > 0) {
    const message = `restricts nothing on a ${type} Service; use clientAddresses of a RouteFilter, or a NetworkPolicy`;
    result.warn([...path, 'loadBalancerSourceRanges'], message);
  }
}

function amountOf(quantity: unknown): number | undefined {
  return typeof quantity === 'string' || typeof quantity === 'number' ? quantityValue(quantity) : undefined;
}

function checkResources({ resources }: GatewayParametersSpec, result: ValidationResult): void {
  for (const list of ['requests', 'limits'] as const) {
    for (const [name, quantity] of Object.entries(resources?.[list] ?? {})) {
      if (quantity === null) continue;
      const path = ['spec', 'resources', list, name];
      const amount = amountOf(quantity);
      if (!RESOURCE_NAME.test(name)) result.error(path, 'is not a resource; use cpu, memory or ephemeral-storage');
      else if (amount === undefined || amount < 0) result.error(path, 'must be a quantity, such as 500m, 2 or 1Gi');
      else if (list === 'limits' && amount === 0) result.error(path, 'must be above zero; write null for no limit');
      else if (amount > (amountOf(resources?.limits?.[name]) ?? Infinity)) {
        result.error(path, `is above limits.${name}; lower it, or raise the limit`);
      }
    }
  }
}

/** The API server would fail on such a Deployment as on an error of its own, which no status reports. */
function checkSpreading({ topologySpreadConstraints = [] }: GatewayParametersSpec, result: ValidationResult): void {
  const seen = new Set<string>();
  topologySpreadConstraints.forEach(({ topologyKey, whenUnsatisfiable }, index) => {
    const key = `${topologyKey} ${whenUnsatisfiable}`;
    const message = 'has the topologyKey and whenUnsatisfiable of an earlier constraint; remove one of the two';
    if (seen.has(key)) result.error(['spec', 'topologySpreadConstraints', index], message);
    seen.add(key);
  });
}

function checkConfig({ config = {} }: GatewayParametersSpec, result: ValidationResult): void {
  const { trusted_proxies: proxies = [] } = config;
  checkCidrs(proxies, ['spec', 'config', 'trusted_proxies'], result);
  if (config.proxy_protocol && proxies.length === 0) {
    const message = "needs trusted_proxies beside it; list the load balancer's CIDRs there";
    result.error(['spec', 'config', 'proxy_protocol'], message);
  }
  for (const side of ['request', 'response'] as const) {
    config.access_log_headers?.[side]?.forEach((name, index) => {
      const message = `names ${name}, which carries credentials or sessions and is never logged; remove it`;
      if (SECRET_HEADER.test(name)) result.error(['spec', 'config', 'access_log_headers', side, index], message);
    });
  }
}

/** Checks all that the CRD's schema does not. The result does not depend on the release's values. */
export function validateParameters(spec: GatewayParametersSpec): ValidationResult {
  const result = new ValidationResult();
  checkFields(spec, schema.properties.spec, ['spec'], OTHER_FIELD, result);
  checkScaling(spec, result);
  checkBudget(spec, result);
  checkService(spec, result);
  checkResources(spec, result);
  checkLabels(spec.nodeSelector, ['spec', 'nodeSelector'], result);
  checkSpreading(spec, result);
  checkOwnLabels(spec.podLabels, ['spec', 'podLabels'], result);
  checkPodAnnotations(spec.podAnnotations, ['spec', 'podAnnotations'], result);
  checkConfig(spec, result);
  return result;
}
