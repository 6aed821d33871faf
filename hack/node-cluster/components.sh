# The programs of the node, tuned so that tests on a small, busy machine wait as little as they can.
# Relative paths are in the cluster's state folder. The files beside this one repeat these addresses.

node_ip=10.200.0.1
pod_range=10.244.0.0/22
service_range=10.96.0.0/16
api_service_ip=10.96.0.1
unthrottled=(--kube-api-qps 1000 --kube-api-burst 2000)

write_credentials() {
  openssl ecparam -genkey -name prime256v1 -noout -out "$state/service-accounts.key"
  openssl ecparam -genkey -name prime256v1 -noout -out "$state/api.key"
  openssl req -x509 -key "$state/api.key" -out "$state/api.crt" -days 30 -subj /CN=kubernetes \
    -addext "subjectAltName=IP:$node_ip,IP:$api_service_ip,DNS:kubernetes.default.svc"
  write_kubeconfig kubeconfig admin system:masters
  # A user of their own keeps the cluster's programs out of the audit log.
  write_kubeconfig system.kubeconfig system:components system:masters,system:nodes
}

# write_kubeconfig FILE USER GROUPS
write_kubeconfig() {
  local token
  token=$(openssl rand -hex 24)
  echo "$token,$2,$2,\"$3\"" >>"$state/tokens.csv"
  cat >"$state/$1" <<EOF
apiVersion: v1
kind: Config
current-context: $name
contexts: [{ name: $name, context: { cluster: $name, user: "$2" } }]
clusters: [{ name: $name, cluster: { server: "https://$node_ip:6443", certificate-authority: "$state/api.crt" } }]
users: [{ name: "$2", user: { token: "$token" } }]
EOF
  chmod 600 "$state/$1"
}

start_etcd() { daemon etcd --data-dir /run/etcd; }

start_api_server() {
  # List cost estimates need a later etcd than conda-forge has, and would fill the log with timeouts.
  daemon kube-apiserver --etcd-servers http://127.0.0.1:2379 --feature-gates SizeBasedListCostEstimate=false \
    --advertise-address "$node_ip" --service-cluster-ip-range "$service_range" \
    --tls-cert-file api.crt --tls-private-key-file api.key \
    --token-auth-file tokens.csv --authorization-mode RBAC \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file service-accounts.key --service-account-signing-key-file service-accounts.key \
    --kubelet-preferred-address-types InternalIP \
    --audit-policy-file "$root/hack/audit-policy.yaml" --audit-log-path log/audit.log --audit-log-maxsize 10000
}

start_containerd() {
  on_node install -D "$here/pods.conflist" /run/cni-config/pods.conflist
  daemon containerd --config "$here/containerd.toml"
}

start_node_agents() {
  daemon kubelet --kubeconfig system.kubeconfig --config "$here/kubelet.yaml" \
    --hostname-override node --node-ip "$node_ip" --housekeeping-interval 60s
  # The zeros leave the machine's connection tracking settings alone.
  daemon kube-proxy --kubeconfig system.kubeconfig "${unthrottled[@]}" \
    --hostname-override node --cluster-cidr "$pod_range" --iptables-min-sync-period 100ms \
    --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
  daemon coredns -conf "$here/Corefile"
}

start_controllers() {
  # The long grace period keeps pods ready through an outage of the API server, or a starved kubelet.
  daemon kube-controller-manager --kubeconfig system.kubeconfig "${unthrottled[@]}" --leader-elect=false --secure-port 0 \
    --root-ca-file api.crt --service-account-private-key-file service-accounts.key \
    --node-monitor-period 1s --node-monitor-grace-period 1h
  daemon kube-scheduler --kubeconfig system.kubeconfig "${unthrottled[@]}" --leader-elect=false --secure-port 0
}
