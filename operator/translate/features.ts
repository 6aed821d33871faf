import type { Model } from './model.ts';

/** The features that have one name in v1.6 and v1.7. */
const STANDARD = [
  'BackendTLSPolicy',
  'BackendTLSPolicySANValidation',
  'GRPCRoute',
  'GRPCRouteNamedRouteRule',
  'Gateway',
  'GatewayAddressEmpty',
  'GatewayBackendClientCertificate',
  'GatewayFrontendClientCertificateValidation',
  'GatewayFrontendClientCertificateValidationInsecureFallback',
  'GatewayHTTPListenerIsolation',
  'GatewayHTTPSListenerDetectMisdirectedRequests',
  'GatewayPort8080',
  'GatewayStaticAddresses',
  'HTTPRoute',
  'HTTPRoute303RedirectStatusCode',
  'HTTPRoute307RedirectStatusCode',
  'HTTPRoute308RedirectStatusCode',
  'HTTPRouteBackendProtocolH2C',
  'HTTPRouteBackendProtocolWebSocket',
  'HTTPRouteBackendRequestHeaderModification',
  'HTTPRouteBackendTimeout',
  'HTTPRouteCORS',
  'HTTPRouteDestinationPortMatching',
  'HTTPRouteHostRewrite',
  'HTTPRouteMethodMatching',
  'HTTPRouteNamedRouteRule',
  'HTTPRouteParentRefPort',
  'HTTPRoutePathRedirect',
  'HTTPRoutePathRewrite',
  'HTTPRoutePortRedirect',
  'HTTPRouteQueryParamMatching',
  'HTTPRouteRequestMirror',
  'HTTPRouteRequestMultipleMirrors',
  'HTTPRouteRequestPercentageMirror',
  'HTTPRouteRequestTimeout',
  'HTTPRouteResponseHeaderModification',
  'HTTPRouteSchemeRedirect',
  'ListenerSet',
  'ReferenceGrant',
  'TCPRoute',
  'TLSRoute',
  'TLSRouteModeMixed',
  'TLSRouteModeTerminate',
  'UDPRoute',
];

const V1_6 = {
  standard: ['GatewayInfrastructurePropagation'],
  retry: ['HTTPRouteRetry', 'HTTPRouteRetryBackendTimeout', 'HTTPRouteRetryConnectionError'],
  externalAuth: [],
};

const V1_7 = {
  standard: [
    'GRPCRouteRequestHeaderModifier',
    'GatewayInfrastructure',
    'GatewayRouteHostnameIntersectionPrecedence',
    'HTTPRouteBackendURLRewrite',
  ],
  retry: ['HTTPRouteRetryCodes', 'HTTPRouteRetryConnectionError'],
  externalAuth: ['HTTPRouteExternalAuth', 'HTTPRouteExternalAuthForwardBody', 'HTTPRouteExternalAuthHTTP'],
};

/**
 * What we implement, by the names of the cluster's version of Gateway API. Retries and external auth count only where a
 * route can ask for them.
 */
export function supportedFeatures(model: Model): { name: string }[] {
  const names = /^v1\.[0-6]\./.test(model.schemas.get('GatewayClass')?.bundleVersion ?? '') ? V1_6 : V1_7;
  const route = model.inCluster ? model.schemas.get('HTTPRoute') : { hasRetry: true, hasExternalAuth: true };
  const optional = [...(route?.hasRetry ? names.retry : []), ...(route?.hasExternalAuth ? names.externalAuth : [])];
  return [...STANDARD, ...names.standard, ...optional].toSorted().map((name) => ({ name }));
}
