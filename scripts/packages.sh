# shellcheck shell=bash
# The Debian and Ubuntu packages that each job needs. Sourced by the other scripts.
# shellcheck disable=SC2034

BUILD_PACKAGES=(gcc libc6-dev make cmake lua5.4 liblua5.4-dev)
RUN_PACKAGES=(libpng-dev libturbojpeg0 zlib1g liblapack3 ocl-icd-libopencl1 pocl-opencl-icd)
# A faster LAPACK, which takes the place of the plain one.
SPEED_PACKAGES=(libopenblas0-pthread)
TEST_PACKAGES=(g++ binutils git lua-busted luarocks zip unzip locales opencl-headers oclgrind
  libamdhip64-dev libclblast-dev python3-numpy python3-pil pkg-config ocl-icd-opencl-dev
  libegl-dev libgl-dev libgles-dev libopengl-dev libegl-mesa0 libglx-mesa0 libgl1-mesa-dri
  libglfw3-dev xvfb
  libblas-dev liblapacke-dev python3-scipy libturbojpeg0-dev zlib1g-dev)
CLUSTER_PACKAGES=(openmpi-bin libopenmpi-dev mpich libmpich-dev)
LUA_PACKAGES=(lua5.3 liblua5.3-dev luajit libluajit-5.1-dev love neovim)
DRIVER_PACKAGES=(mesa-opencl-icd)
PLATFORM_PACKAGES=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user musl-tools)
WINDOWS_PACKAGES=(gcc-mingw-w64-x86-64-win32 gcc-mingw-w64-i686-win32 wine wine64)
LINT_PACKAGES=(clang-format clang-tidy lua-check shellcheck)

# Runs a command, and shows its output only if it fails.
quietly() {
  local output status=0
  output=$(mktemp)
  "$@" >"$output" 2>&1 || status=$?
  ((status == 0)) || cat "$output" >&2
  rm -f "$output"
  return $status
}

# Installs those of the named packages that are missing. Fails, naming them, if any stay missing.
install_packages() {
  command -v apt-get >/dev/null || {
    echo "There is no apt-get here. These Debian packages are assumed to have equivalents: $*" >&2
    return 1
  }
  local package missing=() offered=() sudo=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq -o Acquire::Retries=0 >&2 || true
  # One package that this release lacks must not stop the others.
  for package in "${missing[@]}"; do
    if apt-get install -s "$package" &>/dev/null; then
      offered+=("$package")
    else
      echo "apt does not offer $package" >&2
    fi
  done
  ((${#offered[@]})) || return 1
  quietly "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${offered[@]}" </dev/null &&
    ((${#offered[@]} == ${#missing[@]}))
}
