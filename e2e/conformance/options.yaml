# No features are listed: the suite reads them from the GatewayClass's status.
gatewayClassName: plimsoll
conformanceProfiles: [GATEWAY-HTTP, GATEWAY-GRPC, GATEWAY-TLS, GATEWAY-TCP, GATEWAY-UDP]
implementation:
  organization: plimsoll-dev
  project: plimsoll
  url: https://github.com/plimsoll-dev/plimsoll
  contact: [https://github.com/plimsoll-dev/plimsoll/issues]

# In the part of the Service range that Kubernetes hands out last.
usableNetworkAddresses: [{ type: IPAddress, value: 10.96.0.200 }]
unusableNetworkAddresses: [{ type: IPAddress, value: 0.0.0.0 }]

# `run` removes them, but not after a failure.
cleanupBaseResources: false

# Every deadline is the suite's own. Polling at its 100 ms would take CPU from the pods that it waits for.
timeoutConfig: { defaultPollInterval: 250ms }
