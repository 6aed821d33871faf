import { hasFeature, isServiceRef, normalisePolicy, type Strategy } from '../../crds/policy.ts';
import { policyPrecedes } from '../../crds/precedence.ts';
import { describeProblems, validatePolicy, type Problem } from '../../crds/validate.ts';
import { combine, condition, Refusal, verdict } from './conditions.ts';
import type { Model } from './model.ts';
import type { Metadata, Resources } from './resources.ts';
import { CONTROLLER_NAME, type Condition } from './translation.ts';

/** A policy's status, short of what Services and rivals decide. */
export interface PolicyReport {
  readonly metadata: Metadata;
  /** Each Service once, with its place in `spec.targetRefs`. */
  readonly targets: readonly { readonly name: string; readonly index: number }[];
  readonly strategy: Strategy;
  readonly errors: readonly Problem[];
  readonly competes: boolean;
}

export function translatePolicy(model: Model, key: string, { metadata, spec }: Resources['BackendLBPolicy']): void {
  const { errors } = validatePolicy(spec);

  const { targets, features } = normalisePolicy(spec);
  const competes = errors.length === 0 && hasFeature(features);
  const strategy = features.loadBalancing?.type ?? 'RoundRobin';
  const placed = targets.map((name) => ({
    name,
    index: spec.targetRefs.findIndex((ref) => isServiceRef(ref) && ref.name === name),
  }));
  model.policyReports.put(key, { metadata, targets: placed, strategy, errors, competes });
  if (!competes) return;

  const { name, namespace, creationTimestamp } = metadata;
  const policy = { name, namespace, creationTimestamp };
  for (const [targetIndex, target] of targets.entries()) {
    model.candidates.put(`${namespace}/${target}`, key, { policy, features, targetIndex });
  }
}

export function electPolicy(model: Model, service: string): void {
  const candidates = model.candidates.members(service);
  model.winners.put(
    service,
    candidates.reduce((best, next) => (policyPrecedes(next.policy, best.policy) ? next : best)),
  );
}

function whyNotApplied(model: Model, { metadata, competes }: PolicyReport, target: string): Refusal | undefined {
  const service = `${metadata.namespace}/${target}`;
  if (!model.services.get(service)) {
    return new Refusal('TargetNotFound', `Service ${service} does not exist; create it, or correct spec.targetRefs.`);
  }
  const winner = competes ? model.winners.get(service)?.policy : undefined;
  if (!winner || winner.name === metadata.name) return undefined;
  return new Refusal(
    'Conflicted',
    `Service ${service} goes to policy ${winner.namespace}/${winner.name}, which is older or first by name; ` +
      'merge the two, or remove the target from one.',
  );
}

export function reportPolicy(model: Model, key: string, report: PolicyReport): void {
  const { metadata, errors, competes } = report;
  const invalid = errors.length > 0 ? new Refusal('Invalid', describeProblems(errors)) : undefined;
  const outcomes = report.targets.map(({ name, index }) => ({
    name,
    refusal: whyNotApplied(model, report, name)?.at('spec', 'targetRefs', index),
  }));
  const refusedAs = (reason: string): Refusal | undefined =>
    combine(outcomes.flatMap(({ refusal }) => (refusal?.reason === reason ? [refusal] : [])));
  const [conflicted, notFound] = [refusedAs('Conflicted'), refusedAs('TargetNotFound')];

  const won = outcomes.filter(({ refusal }) => !refusal).map(({ name }) => name);
  const refusal = invalid ?? (won.length > 0 ? undefined : (conflicted ?? notFound));
  const applies = (names: readonly string[]): string =>
    competes
      ? `The policy applies to Service${names.length > 1 ? 's' : ''} ${names.join(', ')}.`
      : 'The policy is valid, but sets no feature and so has no effect.';
  const flag = (type: string, cause: Refusal | undefined, reason: string, message: string): Condition =>
    condition(metadata, type, !!cause, cause ?? { reason, message });

  const status = {
    targets: outcomes.map(({ name }) => name).join(','),
    strategy: report.strategy,
    conditions: [
      verdict(metadata, 'Accepted', refusal, applies(won)),
      flag('Conflicted', conflicted, 'NoConflicts', 'No other policy has won any of its Services.'),
      flag('Invalid', invalid, 'Valid', 'The policy is valid.'),
      flag('TargetNotFound', notFound, 'TargetsFound', 'All its Services exist.'),
    ],
    ancestors: outcomes.map((outcome) => ({
      ancestorRef: { group: '', kind: 'Service', namespace: metadata.namespace, name: outcome.name },
      controllerName: CONTROLLER_NAME,
      conditions: [verdict(metadata, 'Accepted', invalid ?? outcome.refusal, applies([outcome.name]))],
    })),
  };
  model.report('BackendLBPolicy', key, status, [
    ...errors.map(({ path, message }) => new Refusal('Invalid', message, path)),
    ...outcomes.map((outcome) => outcome.refusal),
  ]);
}
