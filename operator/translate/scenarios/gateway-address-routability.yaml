# A Gateway that asks for a routability is refused, since its address might be public. An empty one asks for nothing.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: internal, namespace: shop }
spec:
  gatewayClassName: plimsoll
  addresses: [ { routability: Cluster } ]
  listeners: [ { name: http, protocol: HTTP, port: 8080 } ]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: public, namespace: shop }
spec:
  gatewayClassName: plimsoll
  addresses: [ { routability: '' } ]
  listeners: [ { name: http, protocol: HTTP, port: 80 } ]
