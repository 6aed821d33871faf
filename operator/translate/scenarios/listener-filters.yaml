# A listener's own filters are not run, so they close it, in a ListenerSet too. An empty list asks for nothing.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: public, namespace: shop }
spec:
  gatewayClassName: plimsoll
  listeners:
    - { name: open, protocol: HTTP, port: 80, filters: { requests: [] } }
    - name: admin
      protocol: HTTP
      port: 80
      hostname: admin.shop.test
      filters:
        requests: [ { type: ExternalAuth, externalAuth: { protocol: HTTP, http: {}, backendRef: { name: auth, port: 80 } } } ]
  allowedListeners: { namespaces: { from: Same } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: { name: set, namespace: shop }
spec:
  parentRef: { name: public }
  listeners:
    - name: tools
      protocol: HTTP
      port: 80
      hostname: tools.shop.test
      filters:
        requests: [ { type: ExtensionRef, extensionRef: { group: example.com, kind: Login, name: staff } } ]
