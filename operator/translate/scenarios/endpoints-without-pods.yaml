# An endpoint without a pod is named by its first address and its port. A name that is not allowed is left out.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: public, namespace: shop }
spec:
  gatewayClassName: plimsoll
  listeners: [ { name: http, protocol: HTTP, port: 80 } ]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: orders, namespace: shop }
spec:
  parentRefs: [ { name: public } ]
  rules: [ { backendRefs: [ { name: orders, port: 8080 } ] } ]
---
apiVersion: v1
kind: Service
metadata: { name: orders, namespace: shop }
spec:
  ports: [ { name: http, port: 8080 } ]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: v4, namespace: shop, labels: { kubernetes.io/service-name: orders } }
addressType: IPv4
ports: [ { name: http, port: 3000 } ]
endpoints: [ { addresses: [ 10.0.0.1, 10.0.0.2 ] } ]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: v6, namespace: shop, labels: { kubernetes.io/service-name: orders } }
addressType: IPv6
ports: [ { name: http, port: 3000 } ]
endpoints: [ { addresses: [ fd00::1 ] } ]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: dns, namespace: shop, labels: { kubernetes.io/service-name: orders } }
addressType: FQDN
ports: [ { name: http, port: 3000 } ]
endpoints: [ { addresses: [ shop.test ] } ]
