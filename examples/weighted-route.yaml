# A canary: 30 requests in 100 go to the new version, however many pods each Service has. It needs no policy.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: weighted-demo
  namespace: nantian-demo
spec:
  parentRefs:
    - name: public-gateway
  rules:
    - backendRefs:
        - { name: canary-v2, port: 8080, weight: 30 }
        - { name: stable-v1, port: 8080, weight: 70 }
