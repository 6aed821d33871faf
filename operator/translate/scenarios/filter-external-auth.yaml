# An ExternalAuth filter that is invalid or unresolved closes its rule, or its backendRef. It is never skipped.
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
        - { type: ExternalAuth, externalAuth: { protocol: HTTP, backendRef: { name: login, port: 8080 }, http: { path: check } } }
    - backendRefs: [ { name: orders, port: 8080 } ]
      filters:
        - { type: ExternalAuth, externalAuth: { protocol: HTTP, backendRef: { name: missing, port: 8080 }, http: {} } }
    - backendRefs:
        - { name: orders, port: 8080 }
        - name: orders
          port: 8080
          filters:
            - { type: ExternalAuth, externalAuth: { protocol: HTTP, backendRef: { name: missing, port: 8080 }, http: {} } }
    - backendRefs: [ { name: orders, port: 8080 } ]
      filters:
        - { type: ExternalAuth, externalAuth: { protocol: GRPC, backendRef: { name: login, port: 8080 }, grpc: {} } }
    - backendRefs: [ { name: orders, port: 8080 } ]
      filters:
        - { type: ExternalAuth, externalAuth: { protocol: HTTP, backendRef: { name: login, port: 8080 }, http: { allowedResponseHeaders: [ Host ] } } }
---
apiVersion: v1
kind: Service
metadata: { name: login, namespace: shop }
spec:
  ports: [ { name: http, port: 8080, appProtocol: kubernetes.io/ws } ]
