# A RouteFilter is sent once, with its defaults, its key set and its auth service. Rules and backendRefs name it.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: public, namespace: shop }
spec:
  gatewayClassName: plimsoll
  listeners: [ { name: http, protocol: HTTP, port: 80 } ]
---
apiVersion: v1
kind: Service
metadata: { name: orders, namespace: shop }
spec:
  ports: [ { name: http, port: 8080 } ]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: orders, namespace: shop }
spec:
  parentRefs: [ { name: public } ]
  rules:
    - backendRefs: [ { name: orders, port: 8080 } ]
      filters:
        - { type: ExtensionRef, extensionRef: { group: plimsoll.dev, kind: RouteFilter, name: all } }
    - backendRefs:
        - { name: orders, port: 8080 }
        - name: orders
          port: 8080
          filters:
            - { type: ExtensionRef, extensionRef: { group: plimsoll.dev, kind: RouteFilter, name: all } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: { name: orders, namespace: shop }
spec:
  parentRefs: [ { name: public } ]
  rules:
    - backendRefs: [ { name: orders, port: 8080 } ]
      filters:
        - { type: ExtensionRef, extensionRef: { group: plimsoll.dev, kind: RouteFilter, name: all } }
---
apiVersion: plimsoll.dev/v1alpha1
kind: RouteFilter
metadata: { name: all, namespace: shop }
spec:
  clientAddresses: { allow: [ 10.0.0.0/8, '2001:db8::1' ], deny: [ 10.1.0.0/16 ] }
  maxRequestBodySize: 10Mi
  jwt:
    issuer: https://login.example.com
    audiences: [ shop ]
    jwks: { secretRef: { name: keys } }
    claimsToHeaders: [ { claim: tenant, header: X-Tenant-ID } ]
  externalAuth:
    protocol: HTTP
    backendRef: { name: login, port: 8080 }
    http: { path: /check/, allowedHeaders: [ Cookie ], allowedResponseHeaders: [ X-User ] }
    forwardBody: { maxSize: 1024 }
  rateLimit: { requests: 100, per: 1m, by: { keyType: Header, headerName: x-tenant-id } }
  rewrite: { pattern: ^/api/(.*), replacement: /$1 }
---
apiVersion: v1
kind: Secret
metadata: { name: keys, namespace: shop }
stringData:
  jwks.json: '{ "keys": [ { "kty": "oct", "k": "this-key-protects-nothing-this-key-protects-nothing" } ] }'
---
apiVersion: v1
kind: Service
metadata: { name: login, namespace: shop }
spec:
  ports: [ { name: http, port: 8080 } ]
