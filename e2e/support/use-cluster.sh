# Starts a cluster that lasts until this shell exits, unless PLIMSOLL_E2E_REUSE says that one is running.
# Commands started afterwards reuse it.
use_cluster() {
  [[ -z ${PLIMSOLL_E2E_REUSE:-} ]] || return 0
  export PLIMSOLL_CLUSTER=${PLIMSOLL_CLUSTER:-e2e} PLIMSOLL_E2E_REUSE=1
  # A cluster that is already running is somebody's: `up` refuses, and it must survive that.
  hack/cluster exec true 2>/dev/null || trap 'hack/cluster down' EXIT
  hack/cluster up
}
