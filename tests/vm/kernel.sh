# shellcheck shell=bash
# Prepares a Debian kernel for the guest: its image, an initramfs and the test module.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

# Loaded at boot: virtio and 9p to reach the host, then the modules for Soft-RoCE.
guest_modules=(virtio_pci virtio_console 9pnet_virtio 9p virtio_net dummy veth crc32_generic rdma_rxe rdma_ucm)

# newest_kernel_package SERIES [ARCHITECTURE]
newest_kernel_package() {
  apt-cache search --names-only "^linux-image-${1//./\\.}\.[0-9]+(-[0-9]+|\+deb[0-9]+)-${2:-amd64}-unsigned$" |
    cut -d' ' -f1 | sort -V | tail -n 1 | grep .
}

# Debian 12 ships Linux 6.12 in bookworm-security, which may be missing from apt's sources.
have_apt_offer_kernel() {
  with_fresh_lists newest_kernel_package "$1" >/dev/null || use_debian_suite bookworm-security
}

# The kernels that this machine's apt does not offer.
unpack_kernel_of_other_suite() (
  if [[ $1 == newest ]]; then
    use_debian_suite unstable
    release=$(apt-cache depends linux-image-amd64 | sed -n 's/.*Depends: linux-image-//p')
    unpack_packages "$2" linux-{base,binary,modules}-"$release"
    mkdir -p "$2/boot"
    ln -sf "../usr/lib/modules/$release/vmlinuz" "$2/boot/vmlinuz-$release"
  elif [[ $1 == arm64 ]]; then
    use_debian_suite bookworm-security arm64
    unpack_packages "$2" "$(newest_kernel_package 6.12 arm64)"
  else
    use_debian_suite bullseye
    unpack_packages "$2" "$(newest_kernel_package "$1")"
  fi
)

kernel_release() { basename "$cache/kernels/$1"/image/boot/vmlinuz-* | cut -d- -f2-; }

prepare_image() {
  local image=$cache/kernels/$1/image package
  if [[ ! -d $image ]]; then
    command -v apt-get >/dev/null || die "there is no apt here; unpack Debian's Linux $1 into $image"
    if [[ $1 =~ ^(5.10|newest|arm64)$ ]]; then
      unpack_kernel_of_other_suite "$1" "$image"
    else
      have_apt_offer_kernel "$1"
      package=$(newest_kernel_package "$1") || die "apt offers no Linux $1 for amd64"
      unpack_packages "$image" "$package"
    fi
  fi
  [[ -d $image/lib ]] || ln -s usr/lib "$image/lib"
  [[ -f $image/lib/modules/$(kernel_release "$1")/modules.dep ]] || depmod -b "$image" "$(kernel_release "$1")"
}

# build_initramfs SERIES FILE [FOREIGN_ROOT]
build_initramfs() {
  local root=$2.root module name
  mkdir -p "$root"/{bin,modules,host}
  cp "${3:-}/bin/busybox" "$root/bin/"
  [[ -z ${3:-} ]] || ln -s "/host$3" "$root/foreign"
  cp "$repository/tests/vm/init" "$root/init"
  # A module that is built into this kernel has no file, which modprobe counts as a failure.
  while read -r module; do
    name=$(basename "${module%.xz}")
    xz -dcf "$module" >"$root/modules/$name"
    echo "$name" >>"$root/modules/order"
  done < <(modprobe -q -C /dev/null -d "$cache/kernels/$1/image" -S "$(kernel_release "$1")" \
    --show-depends -a "${guest_modules[@]}" | awk '$1 == "insmod" && !seen[$2]++ { print $2 }')
  (cd "$root" && find . | cpio -o -H newc --quiet) >"$2"
}

# build_test_module SERIES DIRECTORY
build_test_module() {
  local headers=$cache/kernels/$1/headers release dependencies tree
  release=$(kernel_release "$1")
  if [[ ! -d $headers ]]; then
    have_apt_offer_kernel "$1"
    mapfile -t dependencies < <(apt-cache depends "linux-headers-$release" |
      grep -oE 'linux-(headers-.*-common|kbuild-.*)$')
    unpack_packages "$headers" "linux-headers-$release" "${dependencies[@]}"
  fi
  tree=$headers/usr/src/linux-headers-$release
  # Debian's makefiles hard-code /usr/src; point them at the unpacked headers.
  sed -i -E "s#(^| )/usr/src/#\1$headers/usr/src/#" "$tree/Makefile"
  mkdir -p "$2"
  cp -u "$repository"/tests/vm/module/* "$2/"
  make -s -C "$tree" M="$2" CONFIG_DEBUG_INFO_BTF_MODULES= modules >&2
}

# Prints the directory of the headers that describe mlx5's firmware. Its interface does not change with
# the guest's kernel, so they are always those of Linux 6.12.
mlx5_headers() (
  directory=$cache/tools/mlx5-headers
  if [[ ! -d $directory ]]; then
    have_apt_offer_kernel 6.12
    package=$(newest_kernel_package 6.12) || die "apt offers no Linux 6.12"
    package=${package/image/headers}
    unpack_packages "$directory" "${package%-amd64-unsigned}-common"
  fi
  printf '%s\n' "$directory"/usr/src/*/include/linux/mlx5
)
