# In a cluster, run pods with these labels on port 8080. With no cluster, local/endpoints.yaml stands in for them.
---
apiVersion: v1
kind: Service
metadata: { name: canary-v2, namespace: nantian-demo }
spec:
  selector: { app: canary-v2 }
  ports: [{ name: http, port: 8080 }]
---
apiVersion: v1
kind: Service
metadata: { name: stable-v1, namespace: nantian-demo }
spec:
  selector: { app: stable-v1 }
  ports: [{ name: http, port: 8080 }]
---
apiVersion: v1
kind: Service
metadata: { name: tenant-service, namespace: nantian-demo }
spec:
  selector: { app: tenant-service }
  ports: [{ name: http, port: 8080 }]
---
apiVersion: v1
kind: Service
metadata: { name: orders-service, namespace: nantian-demo }
spec:
  selector: { app: orders-service }
  ports: [{ name: http, port: 8080 }]
---
apiVersion: v1
kind: Service
metadata: { name: reports-service, namespace: nantian-demo }
spec:
  selector: { app: reports-service }
  ports: [{ name: http, port: 8080 }]
---
apiVersion: v1
kind: Service
metadata: { name: slow-backend, namespace: nantian-demo }
spec:
  selector: { app: slow-backend }
  ports: [{ name: http, port: 8080 }]
---
apiVersion: v1
kind: Service
metadata: { name: search-service, namespace: nantian-demo }
spec:
  selector: { app: search-service }
  ports: [{ name: http, port: 8080 }]
---
apiVersion: v1
kind: Service
metadata: { name: catalog-service, namespace: nantian-demo }
spec:
  selector: { app: catalog-service }
  ports: [{ name: http, port: 8080 }]
---
apiVersion: v1
kind: Service
metadata: { name: checkout-service, namespace: nantian-demo }
spec:
  selector: { app: checkout-service }
  ports: [{ name: http, port: 8080 }]
---
apiVersion: v1
kind: Service
metadata: { name: billing-service, namespace: nantian-demo }
spec:
  selector: { app: billing-service }
  ports: [{ name: http, port: 8080 }]
