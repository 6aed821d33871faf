# The backends that `npm start` runs. These are for `plimsoll run` only: an API server refuses loopback addresses.
# A slice has one port for all its addresses, so each local process needs a slice of its own.
# Only `npm start` reads two labels: a backend works on `slots` requests at a time, for `work-ms` each.
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: canary-v2-1, namespace: nantian-demo, labels: { kubernetes.io/service-name: canary-v2 } }
addressType: IPv4
ports: [{ name: http, port: 18081 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: canary-v2-1 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: stable-v1-1, namespace: nantian-demo, labels: { kubernetes.io/service-name: stable-v1 } }
addressType: IPv4
ports: [{ name: http, port: 18082 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: stable-v1-1 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: tenant-service-1, namespace: nantian-demo, labels: { kubernetes.io/service-name: tenant-service } }
addressType: IPv4
ports: [{ name: http, port: 18083 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: tenant-service-1 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: tenant-service-2, namespace: nantian-demo, labels: { kubernetes.io/service-name: tenant-service } }
addressType: IPv4
ports: [{ name: http, port: 18084 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: tenant-service-2 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: tenant-service-3, namespace: nantian-demo, labels: { kubernetes.io/service-name: tenant-service } }
addressType: IPv4
ports: [{ name: http, port: 18085 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: tenant-service-3 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: orders-service-1, namespace: nantian-demo, labels: { kubernetes.io/service-name: orders-service } }
addressType: IPv4
ports: [{ name: http, port: 18086 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: orders-service-1 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: orders-service-2, namespace: nantian-demo, labels: { kubernetes.io/service-name: orders-service } }
addressType: IPv4
ports: [{ name: http, port: 18087 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: orders-service-2 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: orders-service-3, namespace: nantian-demo, labels: { kubernetes.io/service-name: orders-service } }
addressType: IPv4
ports: [{ name: http, port: 18088 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: orders-service-3 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: reports-service-1, namespace: nantian-demo, labels: { kubernetes.io/service-name: reports-service } }
addressType: IPv4
ports: [{ name: http, port: 18089 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: reports-service-1 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: slow-backend-1, namespace: nantian-demo, labels: { kubernetes.io/service-name: slow-backend } }
addressType: IPv4
ports: [{ name: http, port: 18090 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: slow-backend-1 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: slow-backend-2, namespace: nantian-demo, labels: { kubernetes.io/service-name: slow-backend } }
addressType: IPv4
ports: [{ name: http, port: 18091 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: slow-backend-2 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: search-service-1
  namespace: nantian-demo
  labels: { kubernetes.io/service-name: search-service, slots: "4", work-ms: "10" }
addressType: IPv4
ports: [{ name: http, port: 18092 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: search-service-1 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: search-service-2
  namespace: nantian-demo
  labels: { kubernetes.io/service-name: search-service, slots: "4", work-ms: "10" }
addressType: IPv4
ports: [{ name: http, port: 18093 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: search-service-2 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: search-service-3
  namespace: nantian-demo
  labels: { kubernetes.io/service-name: search-service, slots: "4", work-ms: "200" }
addressType: IPv4
ports: [{ name: http, port: 18094 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: search-service-3 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: catalog-service-1
  namespace: nantian-demo
  labels: { kubernetes.io/service-name: catalog-service, slots: "4", work-ms: "20" }
addressType: IPv4
ports: [{ name: http, port: 18095 }]
endpoints: [{ addresses: [127.0.0.1], zone: west, targetRef: { kind: Pod, name: catalog-service-1 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: catalog-service-2
  namespace: nantian-demo
  labels: { kubernetes.io/service-name: catalog-service, slots: "4", work-ms: "20" }
addressType: IPv4
ports: [{ name: http, port: 18096 }]
endpoints: [{ addresses: [127.0.0.1], zone: east, targetRef: { kind: Pod, name: catalog-service-2 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: catalog-service-3
  namespace: nantian-demo
  labels: { kubernetes.io/service-name: catalog-service, slots: "4", work-ms: "20" }
addressType: IPv4
ports: [{ name: http, port: 18097 }]
endpoints: [{ addresses: [127.0.0.1], zone: east, targetRef: { kind: Pod, name: catalog-service-3 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: checkout-service-1
  namespace: nantian-demo
  labels: { kubernetes.io/service-name: checkout-service, slots: "4", work-ms: "20" }
addressType: IPv4
ports: [{ name: http, port: 18098 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: checkout-service-1 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: billing-service-1, namespace: nantian-demo, labels: { kubernetes.io/service-name: billing-service } }
addressType: IPv4
ports: [{ name: http, port: 18099 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: billing-service-1 } }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: billing-service-2, namespace: nantian-demo, labels: { kubernetes.io/service-name: billing-service } }
addressType: IPv4
ports: [{ name: http, port: 18100 }]
endpoints: [{ addresses: [127.0.0.1], targetRef: { kind: Pod, name: billing-service-2 } }]
