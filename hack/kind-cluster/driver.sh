# A kind cluster of one node. It needs Docker on Linux, where the machine can route to a container.

driver_tools=(kind)
node=$name-control-plane
ranges=(10.244.0.0/16 10.96.0.0/16) # kind's pods and Services

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

node_ip() { docker inspect --format '{{.NetworkSettings.Networks.kind.IPAddress}}' "$node"; }

driver_up() {
  local range
  # kind resolves the configuration's relative paths against the working folder.
  (cd "$root/hack" && kind create cluster --name "$name" --config kind-cluster/cluster.yaml --wait 3m)
  for range in "${ranges[@]}"; do
    as_root ip route add "$range" via "$(node_ip)" || fail "$range already has a route: is another kind cluster up?"
  done
  install_crds
}

driver_is_up() { docker inspect "$node" &>/dev/null; }

driver_down() {
  local range
  driver_is_up || return 0
  for range in "${ranges[@]}"; do as_root ip route delete "$range" via "$(node_ip)" || true; done
  kind delete cluster --name "$name"
}

driver_exec() { exec "$@"; }

driver_build() { docker build --quiet --tag "$(image_name)" "$root" >/dev/null; }

driver_load() { kind load docker-image --name "$name" "$(image_name)"; }

# The node pulls the real images.
driver_stand_in() { :; }

# The kubelet runs the API server for as long as its manifest is in this folder.
manifests=/etc/kubernetes/manifests

api_server_is_down() { ! kubectl get --raw /livez --request-timeout 5s; }

driver_stop_api_server() {
  docker exec "$node" find "$manifests" -name kube-apiserver.yaml -exec mv {} /root \;
  # shellcheck disable=SC2016 # expanded on the node
  docker exec "$node" sh -c 'for id in $(crictl ps --quiet --name kube-apiserver); do crictl stop --timeout 0 $id; done'
  retry 120 api_server_is_down
}

driver_start_api_server() { docker exec "$node" find /root -name kube-apiserver.yaml -exec mv {} "$manifests" \; ; }

driver_on_node() { docker exec "$node" "$@"; }

driver_audit_log() { docker exec "$node" cat /var/log/kubernetes/audit.log; }
