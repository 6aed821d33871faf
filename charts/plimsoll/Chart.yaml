apiVersion: v2
name: plimsoll
description: A Kubernetes Gateway API implementation with sticky sessions, load balancing and exact limits in one policy
type: application
version: 0.4.1
appVersion: 0.4.1
# For the webhook's matchConditions.
kubeVersion: '>=1.30.0-0'
keywords: [gateway-api, load-balancing, session-affinity, circuit-breaker]
annotations:
  # The default image: here the one that hack/cluster loads, and in a published chart REPOSITORY@DIGEST.
  # It is not a value, because `helm upgrade --reuse-values` would keep the old release's digest.
  plimsoll.dev/image: localhost/plimsoll
