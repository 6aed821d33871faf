# Builds images with no registry: the real Dockerfile, on a stand-in for its base image made of this machine's Node.

# Shared by all of this tree's clusters, so that layers are cached between them.
images=$root/hack/.state/images
mkdir -p "$images"

# In a mount namespace of its own, since buildah leaves mounts behind.
buildah() { unshare --mount buildah --root "$storage" --runroot "$storage-run" --storage-driver overlay "$@"; }

# image_from_folder NAME FOLDER CONFIG_OPTION...
image_from_folder() {
  local container
  container=$(buildah from scratch)
  buildah copy --quiet "$container" "$2" /
  buildah config "${@:3}" "$container"
  buildah commit --quiet --rm "$container" "$1" >/dev/null
  rm -r "$2"
}

build_pause_image() (
  exec 9>"$images/pause.lock"
  flock 9
  [[ ! -f $images/pause.tar ]] || return 0
  storage=$images/pause-storage
  install -D /bin/busybox "$images/pause/sleep"
  image_from_folder localhost/pause "$images/pause" --entrypoint '["/sleep", "inf"]'
  buildah push --quiet localhost/pause "docker-archive:$images/pause.part:localhost/pause:latest"
  mv "$images/pause.part" "$images/pause.tar"
)

# build_program_image ARCHIVE PROGRAM: localhost/stand-in, which holds and runs one static program.
build_program_image() (
  storage=${state:?}/stand-in-storage
  install -D "$2" "$state/stand-in/program"
  image_from_folder localhost/stand-in "$state/stand-in" --entrypoint '["/program"]'
  rm -f "$1"
  buildah push --quiet localhost/stand-in "docker-archive:$1:localhost/stand-in:latest"
  rm -rf "$storage" "$storage-run"
)

# build_base_image NAME NODE: Node with its libraries, npm and a shell.
build_base_image() {
  local node=$2 prefix=${2%/bin/node} tree=$images/base library
  rm -rf "$tree"
  install -D "$node" "$tree/usr/local/bin/node"
  for library in $(ldd "$node" | grep --only-matching '/[^ ]*'); do
    case $library in
      "$prefix"/bin/../lib/*) install -D "$library" "$tree/usr/local/lib/${library##*/}" ;;
      *) install -D "$library" "$tree$library" ;;
    esac
  done
  mkdir -p "$tree"/{tmp,usr/bin,usr/local/etc,usr/local/lib/node_modules}
  chmod 1777 "$tree/tmp"
  cp --recursive "$prefix/lib/node_modules/npm" "$tree/usr/local/lib/node_modules"
  ln --symbolic ../lib/node_modules/npm/bin/npm-cli.js "$tree/usr/local/bin/npm"
  install -D /bin/busybox "$tree/bin/busybox"
  chroot "$tree" /bin/busybox --install -s /bin
  ln --symbolic /bin/env "$tree/usr/bin/env"
  # The build reaches npm's registry as this machine does.
  install -D --mode 644 "${NODE_EXTRA_CA_CERTS:-/etc/ssl/certs/ca-certificates.crt}" "$tree/etc/ssl/cert.pem"
  printf '%s\n' "registry=$(npm config get registry)" cafile=/etc/ssl/cert.pem cache=/npm-cache prefer-offline=true \
    update-notifier=false >"$tree/usr/local/etc/npmrc"
  image_from_folder "$1" "$tree" --env PATH=/usr/local/bin:/usr/bin:/bin
}

# Locks the storage until this shell exits, and sets storage, base and npm_cache.
use_shared_storage() {
  local node
  exec 9>"$images/build.lock"
  flock 9
  storage=$images/storage
  node=$("$root/hack/with-node" node --print process.execPath)
  base=localhost/node:$("$node" --print process.versions.node)
  buildah inspect --type image "$base" &>/dev/null || build_base_image "$base" "$node"
  npm_cache=${npm_config_cache:-$HOME/.npm}
  mkdir -p "$npm_cache"
}

# build_image ARCHIVE
build_image() (
  use_shared_storage
  if ! buildah build --isolation chroot --pull-never --layers --build-arg "BASE_IMAGE=$base" \
    --volume "$npm_cache:/npm-cache" --tag "$(image_name)" "$root" &>"$images/build.log"; then
    fail "the image does not build:"$'\n'"$(tail -n 40 "$images/build.log")"
  fi
  rm -f "$1"
  buildah push --quiet "$(image_name)" "docker-archive:$1:$(image_name)"
)
