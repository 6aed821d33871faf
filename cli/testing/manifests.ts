export const gateway = (name = 'public', port = 8080, hostname) => `---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: ${name}
spec:
  gatewayClassName: plimsoll
  listeners:
    - name: http
      protocol: HTTP
      port: ${port}
${hostname ? `      hostname: ${hostname}\n` : ''}`;

export const route = (service = 'orders', parents = ['public']) => `---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: shop
spec:
  parentRefs: [${parents.map((name) => `{ name: ${name} }`).join(', ')}]
  rules:
    - backendRefs:
        - name: ${service}
          port: 80
`;

export const service = (name = 'orders', port = 3000) => `---
apiVersion: v1
kind: Service
metadata: { name: ${name} }
spec: { ports: [{ port: 80 }] }
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: ${name}, labels: { kubernetes.io/service-name: ${name} } }
addressType: IPv4
ports: [{ port: ${port} }]
endpoints: [{ addresses: [127.0.0.1] }]
`;

export const policy = (features = 'loadBalancing: { type: Random }', name = 'lb') => `---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: BackendLBPolicy
metadata:
  name: ${name}
spec:
  targetRefs:
    - { kind: Service, name: orders }
  ${features}
`;
