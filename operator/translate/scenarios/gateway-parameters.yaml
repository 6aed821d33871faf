# A Gateway is accepted only if its parametersRef names valid GatewayParameters in its own namespace.
apiVersion: plimsoll.dev/v1alpha1
kind: GatewayParameters
metadata: { name: internal, namespace: shop }
spec: { replicas: 1, service: { type: ClusterIP }, resources: { limits: { cpu: 0.5 } } }
---
apiVersion: plimsoll.dev/v1alpha1
kind: GatewayParameters
metadata: { name: invalid, namespace: shop }
spec: { config: { proxy_protocol: true } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: internal, namespace: shop }
spec:
  gatewayClassName: plimsoll
  listeners: [ { name: http, protocol: HTTP, port: 80 } ]
  infrastructure:
    parametersRef: { group: plimsoll.dev, kind: GatewayParameters, name: internal }
    annotations: { container.apparmor.security.beta.kubernetes.io/proxy: unconfined }
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: invalid, namespace: shop }
spec:
  gatewayClassName: plimsoll
  listeners: [ { name: http, protocol: HTTP, port: 80 } ]
  infrastructure:
    parametersRef: { group: plimsoll.dev, kind: GatewayParameters, name: invalid }
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: elsewhere, namespace: other }
spec:
  gatewayClassName: plimsoll
  listeners: [ { name: http, protocol: HTTP, port: 80 } ]
  infrastructure:
    parametersRef: { group: plimsoll.dev, kind: GatewayParameters, name: internal }
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: public, namespace: shop }
spec:
  gatewayClassName: plimsoll
  listeners: [ { name: http, protocol: HTTP, port: 80 } ]
  infrastructure:
    parametersRef: { group: example.com, kind: Params, name: internal }
