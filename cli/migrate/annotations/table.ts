// What becomes of each annotation of ingress-nginx. The manual's table is generated from this one.
import type { Verdict } from '../report.ts';

export interface Row {
  readonly names: readonly string[];
  /** A value that cannot be carried gets a worse one from its reader. */
  readonly verdict: Verdict;
  readonly text: string;
  /** A file of this folder reads it. The others are judged by name alone. */
  readonly isRead: boolean;
}

type Written = readonly [names: string, verdict: Verdict, text: string];

const MOVE_IT = 'Move it to the backend, or to a proxy in front of the backend.';

// prettier-ignore
const READ: readonly Written[] = [
  ['use-regex', 'carried', "All paths of the Ingress's hosts become regular expressions that match a prefix in any letter case."],
  ['rewrite-target', 'carried', "It replaces the whole path, and makes the host's paths regular expressions."],
  ['x-forwarded-prefix upstream-vhost', 'carried', 'A RequestHeaderModifier sets the header.'],
  ['server-alias', 'carried', "The names join the route's hostnames."],
  ['ssl-redirect force-ssl-redirect', 'carried', 'It decides whether a rule redirects plain HTTP to HTTPS.'],
  ['app-root permanent-redirect temporal-redirect', 'carried', "A RouteFilter's `redirect` answers."],
  ['permanent-redirect-code temporal-redirect-code', 'carried', "It is the redirect's status."],
  ['from-to-www-redirect', 'carried', 'A route redirects the other name.'],
  ['affinity', 'differs', "A BackendLBPolicy keeps sessions. The cookie is signed, covers the whole Service, and by default has `Path=/` and `SameSite=Lax`. ingress-nginx's cookies are not read."],
  ['affinity-mode', 'carried', 'A session stays on its pod, as with `persistent`.'],
  ['affinity-canary-behavior', 'carried', "It decides whether the canary's Service has the main Ingress's sessions."],
  ['session-cookie-name session-cookie-path session-cookie-domain session-cookie-samesite session-cookie-secure', 'carried', "It is set on the session's cookie."],
  ['session-cookie-max-age session-cookie-expires', 'carried', "It is the session's `absoluteTimeout`, and its cookie's `Max-Age`."],
  ['session-cookie-change-on-failure', 'differs', 'A session moves when its pod is gone or takes no connections.'],
  ['session-cookie-conditional-samesite-none', 'differs', 'Every browser gets the same `SameSite`.'],
  ['upstream-hash-by', 'differs', 'A BackendLBPolicy hashes the same key. The hash is another, so keys move to other pods once.'],
  ['load-balance', 'carried', '`round_robin` is the default, and `ewma` becomes `Adaptive`.'],
  ['canary canary-weight canary-weight-total', 'carried', "The main Ingress's rule splits its traffic by weight."],
  ['canary-by-header canary-by-header-value canary-by-header-pattern canary-by-cookie', 'carried', "The main Ingress's route gets rules that match it."],
  ['enable-cors', 'differs', "A CORS filter answers preflights, and replaces the backend's CORS headers. Other OPTIONS requests reach the backend."],
  ['cors-allow-origin cors-allow-methods cors-allow-headers cors-expose-headers cors-allow-credentials cors-max-age', 'carried', 'It is set in the CORS filter.'],
  ['mirror-target', 'differs', "A RequestMirror sends its Service a copy of what the backend gets, with the same `Host`."],
  ['mirror-request-body', 'carried', 'The copy has the body.'],
  ['allowlist-source-range whitelist-source-range denylist-source-range', 'carried', "It is in a RouteFilter's `clientAddresses`."],
  ['satisfy', 'carried', 'A request must pass every guard. `any` with several guards closes the rules.'],
  ['auth-type auth-secret auth-secret-type auth-realm', 'carried', "It is in a RouteFilter's `basicAuth`."],
  ['auth-url', 'differs', "A RouteFilter's `externalAuth` calls the Service behind the URL. Its redirects and 4xx reach the client, where nginx answers 500 to all but 401 and 403."],
  ['auth-method auth-response-headers auth-signin auth-signin-redirect-param', 'carried', "It is in a RouteFilter's `externalAuth`."],
  ['enable-global-auth', 'carried', "It decides whether the ConfigMap's `global-auth-url` applies."],
  ['auth-tls-secret auth-tls-verify-client', 'differs', "The Gateway requires a client certificate from this CA. A client without one fails its handshake, and plain HTTP is redirected."],
  ['auth-tls-pass-certificate-to-upstream', 'carried', "It is in a RouteFilter's `clientCertificateHeaders`."],
  ['auth-tls-verify-depth', 'differs', 'A chain of any length is accepted, if it ends at the CA.'],
  ['limit-rps limit-rpm', 'differs', "A RouteFilter's `rateLimit` counts each client address in each replica. It refuses with 429, not 503."],
  ['limit-connections', 'differs', "A RouteFilter's `concurrencyLimit` counts each client address in each replica. It refuses with 429, not 503."],
  ['limit-allowlist limit-whitelist', 'carried', "It is the limits' `exempt`."],
  ['limit-burst-multiplier', 'carried', "It sets the rate limit's `burst`."],
  ['proxy-body-size', 'carried', "It is a RouteFilter's `maxRequestBodySize`; 0 is no limit."],
  ['backend-protocol', 'carried', 'gRPC gets a GRPCRoute, and TLS a BackendTLSPolicy.'],
  ['proxy-ssl-secret proxy-ssl-verify proxy-ssl-name', 'carried', 'It is in the BackendTLSPolicy.'],
  ['proxy-ssl-server-name proxy-ssl-verify-depth', 'differs', 'The server name is always sent, and a chain may have any length.'],
  ['ssl-passthrough', 'differs', "A TLSRoute passes the host's connections to the pods of its path `/`. Plain HTTP is redirected."],
  ['proxy-read-timeout', 'differs', 'A response has no timeout, so none is cut short. A rule\'s `timeouts` would bound all of it, not the wait between reads.'],
  ['proxy-next-upstream proxy-next-upstream-tries', 'differs', "Statuses and `off` become the rule's `retry`. Only a body of up to 64 kB is sent again, and a pod that takes no connection is always passed over."],
  ['custom-headers', 'carried', "A ResponseHeaderModifier sets the ConfigMap's headers."],
  ['configuration-snippet server-snippet', 'differs', 'Fixed headers, `allow`, `deny`, `return`, a `rewrite` that redirects, and a `location` that only denies or returns become filters. Tuning of buffers, timeouts and upgrades is dropped. Any other directive would close the rules.'],
];

// prettier-ignore
const UNREAD: readonly Written[] = [
  ['proxy-buffering proxy-request-buffering proxy-buffers-number proxy-busy-buffers-size proxy-max-temp-file-size client-body-buffer-size', 'differs', 'Bodies are always streamed.'],
  ['proxy-buffer-size', 'differs', "A response's head may have 64 kB."],
  ['proxy-connect-timeout', 'differs', 'A pod has 2 s to take a connection, and then the next is tried.'],
  ['proxy-send-timeout proxy-next-upstream-timeout', 'differs', 'There is no such timeout, so no request is cut short.'],
  ['proxy-http-version connection-proxy-header', 'differs', 'Backends get HTTP/1.1 with keep-alive, and upgrades pass.'],
  ['service-upstream', 'differs', "Requests go to the Service's pods, not to its cluster IP."],
  ['preserve-trailing-slash use-port-in-redirects relative-redirects', 'differs', "A redirect is absolute, and keeps the path's final slash."],
  ['auth-cache-key auth-cache-duration', 'differs', 'The auth service is asked about every request.'],
  ['auth-keepalive auth-keepalive-requests auth-keepalive-timeout auth-keepalive-share-vars', 'differs', 'Connections to the auth service are always kept.'],
  ['auth-always-set-cookie', 'differs', "The auth service's cookies are always passed on."],
  ['auth-tls-error-page', 'differs', 'A client without a valid certificate fails its handshake, and sees no page.'],
  ['enable-access-log enable-rewrite-log', 'differs', '`dataplane.config.access_log` turns on the log for a whole Gateway.'],
  ['http2-push-preload', 'carried', 'nginx no longer pushes either.'],
  ['add-base-url base-url-scheme secure-backends secure-verify-ca-secret grpc-backend session-cookie-hash upstream-max-fails upstream-fail-timeout enable-influxdb enable-opentracing', 'carried', 'ingress-nginx has removed it, and ignores it.'],
  ['websocket-services enable-websocket enable-websockets', 'carried', 'ingress-nginx has no such annotation. WebSockets need none.'],
  ['ssl-protocols enable-real-ip use-forwarded-headers use-proxy-protocol use-gzip enable-brotli hsts hsts-max-age hsts-include-subdomains hsts-preload keep-alive client-max-body-size client-body-timeout client-header-timeout large-client-header-buffers send-timeout proxy-cache proxy-cache-key proxy-cache-valid', 'carried', "It is a key of the ConfigMap, or a directive of nginx. As an annotation, ingress-nginx ignores it."],
  ['rate-limit rate-limit-window', 'differs', 'ingress-nginx has no such annotation, so nothing is limited, there or here. It has `limit-rps` and `limit-rpm`.'],
  ['enable-opentelemetry opentelemetry-trust-incoming-span opentelemetry-operation-name', 'lost', 'Tracing is not set for each route; set `dataplane.config.tracing`.'],
  ['custom-http-errors default-backend', 'lost', "Clients get the backend's own errors, or the proxy's. Serve error pages from the backend."],
  ['disable-proxy-intercept-errors', 'carried', "A backend's errors are never replaced."],
  ['proxy-cookie-domain proxy-cookie-path proxy-redirect-from proxy-redirect-to', 'lost', "A response's cookies and `Location` are not edited. Give the backend its public URL."],
  ['upstream-hash-by-subset upstream-hash-by-subset-size', 'lost', 'Each key goes to one pod. To spread a busy key, set `consistentHash.maxLoadPercent`.'],
  ['limit-rate limit-rate-after', 'lost', 'Bandwidth is not limited. Limit it in the backend.'],
  ['mirror-host', 'lost', "The copy has the request's own `Host`. Make the mirror accept it."],
  ['ssl-ciphers ssl-prefer-server-ciphers proxy-ssl-ciphers proxy-ssl-protocols', 'lost', 'TLS versions and ciphers cannot be chosen. Check that TLS 1.2 and 1.3 suit the peers.'],
  ['fastcgi-index fastcgi-params-configmap', 'lost', 'Put an HTTP server in front of the FastCGI backend.'],
  ['stream-snippet', 'lost', 'Write a TCPRoute or UDPRoute.'],
  ['enable-modsecurity enable-owasp-core-rules modsecurity-snippet', 'closes', `There is no web application firewall. ${MOVE_IT}`],
  ['modsecurity-transaction-id', 'carried', 'It has no effect without ModSecurity.'],
  ['auth-snippet auth-proxy-set-headers auth-request-redirect', 'closes', "The auth service would get another request than it expects. Check the RouteFilter's `externalAuth` against its needs."],
  ['auth-tls-match-cn', 'closes', "The certificate's subject is not checked. Use a CA for these clients alone, or check `ssl-client-subject-dn` in the backend."],
];

export const TABLE: readonly Row[] = [READ, UNREAD].flatMap((rows) =>
  rows.map(([names, verdict, text]) => ({ names: names.split(' '), verdict, text, isRead: rows === READ })),
);

const BY_NAME = new Map(TABLE.flatMap((row) => row.names.map((name) => [name, row])));

export function rowOf(name: string): Row | undefined {
  return BY_NAME.get(name);
}
