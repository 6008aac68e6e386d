# shellcheck shell=bash
# Unpacks Debian packages into folders, for the scripts that build for other systems. It asks this
# machine's own package sources, and leaves their settings alone.

# Runs apt-get with sources and lists of its own, in the folder $1. $2 is the type of the sources,
# deb or deb-src. The rest are apt-get's options. It sets `apt`, the command for further calls.
private_apt() {
  local work=$1 type=$2 file
  shift 2
  mkdir -p "$work"/{lists/partial,archives/partial,sources}
  touch "$work/status"
  for file in /etc/apt/sources.list /etc/apt/sources.list.d/{debian,ubuntu}.sources; do
    [[ ! -e $file ]] ||
      sed -E "s/^Types:.*/Types: $type/; /^deb-src /d; s/^deb /$type /" "$file" \
        >"$work/sources/${file##*/}"
  done
  apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$work/sources"
    -o "Dir::State::Lists=$work/lists" -o "Dir::State::status=$work/status"
    -o "Dir::Cache::archives=$work/archives" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=
    -o Acquire::Languages=none "$@")
  "${apt[@]}" update
}

# Puts Lua's source in the folder $1, unless that exists.
fetch_lua() {
  local work=$1.download apt
  [[ ! -e $1 ]] || return 0
  private_apt "$work" deb-src
  (cd "$work" && "${apt[@]}" source --download-only lua5.4)
  mkdir -p "$work/tree"
  tar -xf "$work"/lua5.4_*.orig.tar.gz -C "$work/tree" --strip-components 1
  mv "$work/tree" "$1"
  rm -r "$work"
}

# Makes the folder $1, unless it exists, the root of a system for the architecture $2. The rest are
# its packages; what they depend on comes with them.
fetch_root() {
  local root=$1 work=$1.download architecture=$2 apt file
  shift 2
  [[ ! -e $root ]] || return 0
  private_apt "$work" deb -o "APT::Architecture=$architecture" \
    -o "APT::Architectures=$architecture"
  "${apt[@]}" install --yes --download-only --no-install-recommends "$@"
  for file in "$work"/archives/*.deb; do dpkg-deb --extract "$file" "$work/tree"; done
  mv "$work/tree" "$root"
  rm -r "$work"
}
