# First by name, so that `kubectl apply -f examples/` creates it before the objects in it.
apiVersion: v1
kind: Namespace
metadata:
  name: nantian-demo
