apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes:
  - role: control-plane
    image: kindest/node:v1.34.3
    extraMounts:
      - { hostPath: ./audit-policy.yaml, containerPath: /etc/kubernetes/audit/policy.yaml, readOnly: true }
kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    apiServer:
      extraArgs:
        audit-policy-file: /etc/kubernetes/audit/policy.yaml
        audit-log-path: /var/log/kubernetes/audit.log
        audit-log-maxsize: '10000'
      extraVolumes:
        - { name: audit-policy, hostPath: /etc/kubernetes/audit, mountPath: /etc/kubernetes/audit, readOnly: true }
        - { name: audit-log, hostPath: /var/log/kubernetes, mountPath: /var/log/kubernetes, pathType: DirectoryOrCreate }
    # Without an election, these two sit out an outage of the API server instead of exiting.
    controllerManager:
      extraArgs: { leader-elect: 'false', kube-api-qps: '1000', kube-api-burst: '2000', node-monitor-grace-period: 1h }
    scheduler:
      extraArgs: { leader-elect: 'false' }
  - |
    kind: KubeletConfiguration
    maxPods: 250
    kubeAPIQPS: 1000
    kubeAPIBurst: 2000
    syncFrequency: 3s
