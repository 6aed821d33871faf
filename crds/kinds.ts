// The kinds that Plimsoll defines. Each has a CRD in this folder, and a validator here.
import { OWN_KINDS, type OwnSpecs } from './kinds.generated.ts';
import { validateParameters } from './validate-parameters.ts';
import { validateRouteFilter } from './validate-route-filter.ts';
import { validatePolicy } from './validate.ts';
import type { ValidationResult } from './validation.ts';

export { DEFINITIONS, OWN_KINDS, type OwnSpecs } from './kinds.generated.ts';

export type OwnKind = keyof OwnSpecs;

const VALIDATORS: { readonly [K in OwnKind]: (spec: OwnSpecs[K]) => ValidationResult } = {
  BackendLBPolicy: validatePolicy,
  GatewayParameters: validateParameters,
  RouteFilter: validateRouteFilter,
};

export function isOwnKind(kind: string): kind is OwnKind {
  return (OWN_KINDS as readonly string[]).includes(kind);
}

/** Checks all that the kind's schema does not, in a spec that has passed that schema. */
export function validateSpec<K extends OwnKind>(kind: K, spec: OwnSpecs[K]): ValidationResult {
  return VALIDATORS[kind](spec);
}
