# shellcheck shell=bash
# Clean Debian root filesystems, for testing what users install. Every function needs root.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Lets this machine run arm64 programs, where no init system has done so for qemu-user-static.
emulate_arm64() {
  [[ -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ]] || update-binfmts --enable qemu-aarch64
}

# copy_clean_root SUITE DIRECTORY [arm64]
copy_clean_root() {
  local base=$cache/roots/$1${3:+-$3} bootstrap=(debootstrap --variant=minbase)
  if [[ -n ${3:-} ]]; then
    emulate_arm64
    # debootstrap would take several times as long under emulation.
    bootstrap=(mmdebstrap --quiet --variant=apt "--architectures=$3" --hook-dir=/usr/share/mmdebstrap/hooks/merged-usr)
  fi
  if [[ ! -d $base ]]; then
    say "Bootstrapping Debian $1"
    rm -rf --one-file-system "$base.part"
    mkdir -p "$base.part"
    unshare --mount "${bootstrap[@]}" "$1" "$base.part" "$(with_fresh_lists debian_mirror)" >/dev/null
    rm -f "$base.part"/var/cache/apt/archives/*.deb "$base.part"/var/lib/apt/lists/*_*
    # Stop packages installed in this root from starting services on the host.
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$base.part/usr/sbin/policy-rc.d"
    mv "$base.part" "$base"
  fi
  cp -aT "$base" "$2"
}

# in_root DIRECTORY COMMAND...
in_root() {
  # shellcheck disable=SC2016  # for the inner shell
  exec unshare --mount sh -ec '
    mount --bind "$0" "$0"
    for folder in proc sys dev; do mount --rbind "/$folder" "$0/$folder"; done
    cp /etc/resolv.conf /etc/hosts "$0/etc/"
    cd "$0" && pivot_root . mnt && umount -l mnt && cd /
    exec env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive "$@"' "$@"
}

# Copies what a clone would hold, with the changes that are not committed yet.
copy_checkout() {
  mkdir -p "$1"
  git -C "$repository" ls-files -z --cached --others --exclude-standard |
    tar -C "$repository" --null --ignore-failed-read -T - -c | tar -C "$1" -x
}
