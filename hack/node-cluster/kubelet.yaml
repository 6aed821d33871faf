apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: /run/volume-plugins
clusterDNS: [10.200.0.1]
clusterDomain: cluster.local
resolvConf: ''

# Only the node's own network reaches the kubelet.
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }

# The machine is not this kubelet's to manage: it may hold other nodes, and its disk may be nearly full.
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
evictionHard: { memory.available: '0%' }
imageGCHighThresholdPercent: 100 # There is no registry to get an image back from.

maxPods: 250
kubeAPIQPS: 1000
kubeAPIBurst: 2000
syncFrequency: 3s # How soon a pod sees a changed Secret or ConfigMap.
