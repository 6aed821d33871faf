// Generated from crds/*.yaml by `npm run generate`. Do not edit.
import { schema as backendlbpolicy } from './backendlbpolicy-schema.generated.ts';
import { schema as gatewayparameters } from './gatewayparameters-schema.generated.ts';
import { schema as routefilter } from './routefilter-schema.generated.ts';
import type { BackendLBPolicySpec } from './backendlbpolicy.generated.ts';
import type { GatewayParametersSpec } from './gatewayparameters.generated.ts';
import type { RouteFilterSpec } from './routefilter.generated.ts';

/** The kinds that Plimsoll defines. */
export const OWN_KINDS = ['BackendLBPolicy', 'GatewayParameters', 'RouteFilter'] as const;

export interface OwnSpecs {
  BackendLBPolicy: BackendLBPolicySpec;
  GatewayParameters: GatewayParametersSpec;
  RouteFilter: RouteFilterSpec;
}

export const DEFINITIONS = {
  BackendLBPolicy: { apiVersion: 'gateway.networking.k8s.io/v1alpha2', plural: 'backendlbpolicies', schema: backendlbpolicy },
  GatewayParameters: { apiVersion: 'plimsoll.dev/v1alpha1', plural: 'gatewayparameters', schema: gatewayparameters },
  RouteFilter: { apiVersion: 'plimsoll.dev/v1alpha1', plural: 'routefilters', schema: routefilter },
};
