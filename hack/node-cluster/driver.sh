# One Kubernetes node made of plain processes, in network, mount and process namespaces of its own. Nothing in it can
# reach, or be reached from, the machine's network.

((EUID == 0)) || fail "with no Docker to run kind on, the cluster needs root"

driver_tools=(kubernetes-node)
here=$root/hack/node-cluster
source "$root/hack/node-cluster/components.sh"
source "$root/hack/node-cluster/image.sh"

# The machine's id for the node's process 1. Ids are reused, so the command line must name this cluster too.
init_pid() {
  local pid
  [[ -f $state/unshare.pid ]] && pid=$(pgrep --parent "$(<"$state/unshare.pid")") &&
    grep --quiet --null-data --line-regexp --fixed-strings "$state" "/proc/$pid/cmdline" && echo "$pid"
}

on_node() { nsenter --target "$(init_pid)" --net --mount --pid --wdns="$state" "$@"; }

# The cluster's addresses exist only on the node.
kubectl() { nsenter --target "$(init_pid)" --net kubectl "$@"; }

# Outer proxies are out of reach from the node.
without_proxies=(env -u HTTP_PROXY -u HTTPS_PROXY -u http_proxy -u https_proxy)

# daemon PROGRAM ARGUMENT...
daemon() {
  # shellcheck disable=SC2016 # $$ is the daemon's own id, as the node sees it
  on_node setsid --fork "${without_proxies[@]}" sh -c 'echo $$ >"$0.pid" && exec "$0" "$@"' "$@" \
    </dev/null &>>"$state/log/$1.log"
}

driver_up() {
  mkdir "$state/log"
  setsid unshare --net --mount --propagation private --pid --mount-proc --fork --kill-child \
    "$here/init" "$state" "$node_ip" </dev/null &>"$state/log/init.log" &
  echo $! >"$state/unshare.pid"
  disown
  write_credentials
  retry 30 test -e "$state/isolated"

  start_etcd
  start_api_server
  start_containerd
  build_pause_image
  retry 60 on_node ctr version
  import_image "$images/pause.tar"
  await_api_server

  start_node_agents
  # Before the garbage collector starts, since it looks for new kinds only every 30 seconds.
  install_crds
  start_controllers
  retry 180 node_takes_pods
}

node_takes_pods() {
  kubectl wait node/node --for condition=Ready && kubectl get serviceaccount default &&
    [[ -z $(kubectl get node/node --output 'jsonpath={.spec.taints}') ]]
}

driver_is_up() { init_pid &>/dev/null; }

driver_down() {
  local pid containers id
  pid=$(init_pid 2>/dev/null) || return 0
  containers=$(ls "/proc/$pid/root/run/containerd/io.containerd.runtime.v2.task/k8s.io" 2>/dev/null) || true
  kill -KILL "$pid"
  retry 60 test ! -e "/proc/$pid/ns/net"
  # Control groups belong to the whole machine, so they outlive the namespaces.
  for id in $containers; do retry 60 remove_control_groups "$id"; done
}

remove_control_groups() {
  local group
  for group in /sys/fs/cgroup/{,*/}k8s.io/"$1"; do
    [[ ! -d $group ]] || rmdir "$group" || return
  done
}

driver_exec() { exec nsenter --target "$(init_pid)" --net "${without_proxies[@]}" "$@"; }

driver_build() { build_image "$state/image.tar"; }

driver_load() {
  import_image "$state/image.tar"
  rm "$state/image.tar"
}

driver_stand_in() {
  local program
  program=$(command -v "$1") || fail "there is no program $1"
  build_program_image "$state/stand-in.tar" "$program"
  import_image "$state/stand-in.tar"
  rm "$state/stand-in.tar"
  on_node ctr --namespace k8s.io images tag --force localhost/stand-in:latest "${@:2}" >/dev/null
}

import_image() { on_node ctr --namespace k8s.io images import "$1" >/dev/null; }

driver_stop_api_server() {
  local pid
  [[ -f $state/kube-apiserver.pid ]] || return 0
  pid=$(<"$state/kube-apiserver.pid")
  on_node kill -KILL "$pid"
  retry 60 on_node test ! -e "/proc/$pid"
  rm "$state/kube-apiserver.pid"
}

driver_start_api_server() { [[ -f $state/kube-apiserver.pid ]] || start_api_server; }

driver_on_node() { on_node "$@"; }

driver_audit_log() { cat "$state/log/audit.log"; }
