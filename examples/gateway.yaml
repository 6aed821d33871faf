# In a cluster, this gets a Deployment of proxies and a Service, both named public-gateway-plimsoll.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: public-gateway
  namespace: nantian-demo
spec:
  gatewayClassName: plimsoll
  listeners:
    - name: http
      protocol: HTTP
      port: 8080
