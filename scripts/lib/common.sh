# shellcheck shell=bash
# Paths and package handling shared by the scripts.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/rdma-resource-exporter
PATH=$PATH:/usr/sbin:/sbin

say() { printf '== %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "run this as root first: $*"
  fi
}

# Prints the packages of the named groups in scripts/lib/packages.txt.
packages_of() {
  local group
  for group; do
    awk -v group="$group" '$1 == group { for (i = 2; i <= NF; i++) print $i }' \
      "$repository/scripts/lib/packages.txt"
  done
}

install_packages() {
  local package packages missing=()
  mapfile -t packages < <(packages_of "$@")
  if ! command -v apt-get >/dev/null; then
    say "There is no apt here. Install your system's equivalents of these Debian packages:"
    printf '%s\n' "${packages[*]}" | fold -s -w 100 >&2
    return
  fi
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Runs a command that reads apt's lists; on failure refreshes them, as they may be absent or old.
with_fresh_lists() {
  "$@" 2>/dev/null || { as_root apt-get update -qq >&2 && "$@"; }
}

debian_mirror() {
  # shellcheck disable=SC2016  # apt's own notation
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p | grep .
}

# use_apt_source NAME LINE [ARCHITECTURE]
# Points apt, in this shell only, at the source given as one sources.list line.
use_apt_source() {
  local state=$cache/apt/$1
  mkdir -p "$state/lists/partial"
  echo "$2" >"$state/sources.list"
  printf '%s "%s";\n' Dir::Etc::SourceList "$state/sources.list" Dir::Etc::SourceParts /dev/null \
    Dir::State::Lists "$state/lists" Dir::Cache "$state" APT::Sandbox::User "$(id -un)" >"$state/config"
  [[ -z ${3:-} ]] || printf 'APT::Architecture%s "%s";\n' '' "$3" s "$3" >>"$state/config"
  export APT_CONFIG=$state/config
  apt-get update -qq >&2
}

# use_debian_suite SUITE [ARCHITECTURE]
use_debian_suite() {
  local keys=/usr/share/keyrings/debian-archive-keyring.gpg mirror
  mirror=$(with_fresh_lists debian_mirror) || die "apt knows no mirror of Debian"
  [[ $1 != *-security ]] || mirror=${mirror%/}-security
  use_apt_source "$1${2:+-$2}" "deb [signed-by=$keys] $mirror $1 main" "${2:-}"
}

# unpack_packages DIRECTORY PACKAGE...
# Unpacks without installing, which would change the boot menu (kernels) or start a service (Prometheus).
unpack_packages() {
  local directory=$1 archive
  shift
  [[ ! -d $directory ]] || return 0
  command -v apt-get >/dev/null || die "there is no apt here; unpack Debian's $* into $directory"
  say "Unpacking $*"
  rm -rf "$directory.part"
  mkdir -p "$directory.part"
  (
    cd "$directory.part" || exit
    with_fresh_lists apt-get download -qq "$@" >&2 || die "cannot download $*"
    for archive in ./*.deb; do
      dpkg-deb -x "$archive" . && rm "$archive" || exit
    done
  ) || exit
  mv "$directory.part" "$directory"
}

# tool_directory PACKAGE [SUITE]
# Unpacks a Debian package of programs and prints the folder that holds them.
tool_directory() (
  directory=$cache/tools/$1${2:+-$2}
  [[ -d $directory || -z ${2:-} ]] || use_debian_suite "$2"
  unpack_packages "$directory" "$1"
  printf '%s\n' "$directory/usr/bin"
)

# Prints the version, the address and the suite of the newest civetweb that apt offers.
civetweb_origin() {
  apt-cache madison libcivetweb-dev | awk 'NR == 1 { print $3, $5, $6 }' | grep .
}

# Unpacks a source package into ./source, with Debian's patches. It needs no .dsc file: apt
# verifies the two archives against the signed index.
unpack_source() {
  apt-get source -qq --tar-only "$1" && apt-get source -qq --diff-only "$1" && mkdir source &&
    tar -C source --strip-components=1 -xf ./*.orig.tar.* && tar -C source -xf ./*.debian.tar.* &&
    dpkg-source --before-build source
}

# Fetches the source of Debian's civetweb, and prints the directory that holds it.
civetweb_source() {
  local origin version mirror suite directory
  origin=$(with_fresh_lists civetweb_origin) || die "apt offers no civetweb"
  read -r version mirror suite <<<"$origin"
  directory=$cache/civetweb/$version
  if [[ ! -d $directory ]]; then
    say "Fetching the source of civetweb $version"
    rm -rf "$directory.part"
    mkdir -p "$directory.part"
    (
      cd "$directory.part" && use_apt_source civetweb "deb-src $mirror ${suite/\// }" &&
        unpack_source civetweb >&2 && mv source "$directory"
    ) || die "cannot fetch the source of civetweb"
    rm -rf "$directory.part"
  fi
  printf '%s\n' "$directory"
}

# build_in DIRECTORY [CMAKE OPTION...] [-- BUILD OPTION...]
build_in() {
  local directory=$repository/$1 options=()
  shift
  while (($#)) && [[ $1 != -- ]]; do
    options+=("$1")
    shift
  done
  (($# == 0)) || shift
  cmake -S "$repository" -B "$directory" -G Ninja --log-level=WARNING "${options[@]}" >/dev/null
  cmake --build "$directory" --parallel "$(nproc)" "$@" >&2
}
