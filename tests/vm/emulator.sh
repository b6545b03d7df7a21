# shellcheck shell=bash
# Chooses the QEMU that runs the guest.
#
# Linux patches its own code at run time using a temporary int3 breakpoint, for example when the
# random number generator becomes ready, about a minute after boot. With one thread per CPU, QEMU 7.2
# can execute the breakpoint after it was removed, and the guest panics. QEMU 10 does not.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

# is_safe_on_threads PROGRAM
is_safe_on_threads() {
  [[ $("$1" --version 2>/dev/null) =~ version\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 10))
}

# unpack_backported_qemu DIRECTORY FAMILY
# Unpacks it without replacing the system's QEMU, which supplies the shared libraries and the BIOS.
unpack_backported_qemu() (
  [[ ! -d $1 ]] || exit 0
  grep -qsx VERSION_CODENAME=bookworm /etc/os-release || exit
  use_debian_suite bookworm-backports && unpack_packages "$1" qemu-system-{"$2",data}
)

# choose_qemu [arm]
# Sets the array qemu to the start of a command line.
# shellcheck disable=SC2034  # the caller reads it
choose_qemu() {
  local program=qemu-system-x86_64 backport=$cache/tools/qemu${1:+-$1}
  [[ -z ${1:-} ]] || program='qemu-system-aarch64'
  command -v "$program" >/dev/null || die "install $program"
  if is_safe_on_threads "$program"; then
    qemu=("$program" -accel "tcg,thread=multi")
  elif unpack_backported_qemu "$backport" "${1:-x86}" && is_safe_on_threads "$backport/usr/bin/$program"; then
    qemu=("$backport/usr/bin/$program" -L "$backport/usr/share/qemu" -accel "tcg,thread=multi")
  else
    say "There is no QEMU 10 or later, so the guest's CPUs take turns on one thread, which is slower"
    qemu=("$program" -accel "tcg,thread=single")
  fi
}

# unpack_with_libraries DIRECTORY SUITE PACKAGE...
# Unpacks packages of another Debian suite with every library that they need, its libc included.
unpack_with_libraries() (
  directory=$1 suite=$2
  shift 2
  [[ ! -d $directory ]] || exit 0
  mirror=$(with_fresh_lists debian_mirror) || die "apt knows no mirror of Debian"
  source="deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror"
  use_apt_source "$suite-whole" "$(printf '%s\n' "$source "{"${suite%-backports}","$suite"}" main" | sort -u)"
  echo "Dir::State::status \"/dev/null\"; APT::Default-Release \"$suite\";" >>"$APT_CONFIG"
  mapfile -t libraries < <(apt-get install -s --no-install-recommends "$@" |
    awk '$1 == "Inst" && $2 ~ /^(lib|zlib)/ { print $2 }')
  ((${#libraries[@]})) || die "apt offers no $* in $suite"
  unpack_packages "$directory" "$@" "${libraries[@]}"
)

# Sets the array qemu to the start of a command line. vfio-user-pci came in QEMU 10.1, which Debian 12
# lacks, so Debian 13's backport runs with the loader and the libraries of Debian 13.
# shellcheck disable=SC2034  # the caller reads it
choose_qemu_with_vfio_user() {
  local root=$cache/tools/qemu-vfio-user libraries
  unpack_with_libraries "$root" trixie-backports qemu-system-x86 qemu-system-data seabios
  libraries=$root/usr/lib/x86_64-linux-gnu
  qemu=("$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$root/usr/bin/qemu-system-x86_64"
    -L "$root/usr/share/qemu" -L "$root/usr/share/seabios" -accel "tcg,thread=multi")
}
