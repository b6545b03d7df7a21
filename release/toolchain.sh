# shellcheck shell=bash
# shellcheck disable=SC2154  # common.sh sets the paths
# GCC 14 with glibc 2.28 for each architecture, from conda-forge. Needs scripts/lib/common.sh.

declare -A machine_of=([amd64]=x86_64 [arm64]=aarch64)
gcc_version=14.3.0

# Every package that shapes the program is pinned to one build.
declare -A toolchain_of=(
  [amd64]="gcc_impl_linux-64=$gcc_version=h054831b_20 gxx_impl_linux-64=$gcc_version=h99ea42b_20
           binutils_impl_linux-64=2.46.1=default_hfdba357_103 sysroot_linux-64=2.28=h4ee821c_9"
  [arm64]="gcc_impl_linux-aarch64=$gcc_version=h5aab4ac_18 gxx_impl_linux-aarch64=$gcc_version=h584b346_18
           binutils_impl_linux-aarch64=2.45.1=default_hc5fa074_102 sysroot_linux-aarch64=2.28=h585391f_9"
)
# The sysroot's own are those of Linux 4.18, which lack most of nldev and eBPF.
declare -A kernel_headers_of=([amd64]=kernel-headers_linux-64=6.12.0=he073ed8_6
  [arm64]=kernel-headers_linux-aarch64=6.12.0=h05a177a_6)

# install_from_conda DIRECTORY PACKAGE...
install_from_conda() {
  local folder=$1
  shift
  [[ ! -f $folder/installed ]] || return 0
  command -v micromamba >/dev/null || die "install micromamba, which fetches $* from conda-forge"
  say "Installing $*"
  rm -rf "$folder"
  micromamba create -y -q -p "$folder" --override-channels -c conda-forge "$@" >&2
  touch "$folder/installed"
}

# write_wrapper NAME COMMAND...
write_wrapper() {
  printf '#!/bin/bash\nexec %s "$@"\n' "${*:2}" | install -D /dev/stdin "$work/bin/$1"
}

# Sets `work`, `prefix`, `triple` and the usual variables for one architecture. The flags are hidden
# in wrappers, since OpenSSL records its command line, and with it this machine's paths.
use_toolchain() {
  local tools tool flags includes
  tools=$cache/release/toolchain-$1-$(cksum <<<"${toolchain_of[$1]} ${kernel_headers_of[$1]}" | cut -d' ' -f1)
  # shellcheck disable=SC2086  # a list of packages
  install_from_conda "$tools/gcc" ${toolchain_of[$1]}
  install_from_conda "$tools/linux" "${kernel_headers_of[$1]}"
  # conda's GCC would make every program search the toolchain's own libraries.
  find "$tools/gcc/lib/gcc" -name specs -exec sed -i 's/%{!static:-rpath [^}]*}//' {} +
  triple=${machine_of[$1]}-conda-linux-gnu
  work=$cache/release/$1-$(cat "$repository"/release/{sources.txt,toolchain.sh,libraries.sh} | cksum | cut -d' ' -f1)
  prefix=$work/prefix
  printf -v includes '%q ' -isystem "$prefix/include" -isystem "$tools/linux/$triple/sysroot/usr/include" \
    "-ffile-prefix-map=$repository=." "-ffile-prefix-map=$work=libraries" "-ffile-prefix-map=$tools=toolchain"
  flags="$includes -O2 -fPIE -ffunction-sections -fdata-sections -fstack-protector-strong -D_FORTIFY_SOURCE=2"
  for tool in gcc g++; do
    write_wrapper "$triple-$tool" "${tools@Q}/gcc/bin/$triple-$tool" "$flags" "-L${prefix@Q}/lib"
  done
  write_wrapper bpf-clang clang "$includes"
  for tool in ar ranlib strip readelf nm; do ln -sf "$tools/gcc/bin/$triple-$tool" "$work/bin/"; done
  PATH=$work/bin:$PATH
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH
  export CC=$triple-gcc CXX=$triple-g++ AR=$triple-ar RANLIB=$triple-ranlib
  export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
  # shellcheck disable=SC2034  # the callers read it
  cross_cmake=(-G Ninja --log-level=WARNING -Wno-dev -DCMAKE_SYSTEM_NAME=Linux
    "-DCMAKE_SYSTEM_PROCESSOR=${machine_of[$1]}" "-DCMAKE_FIND_ROOT_PATH=$prefix" "-DCMAKE_PREFIX_PATH=$prefix"
    -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}"=ONLY" -DCMAKE_BUILD_TYPE=Release
    "-DCMAKE_C_FLAGS_RELEASE=-O2 -DNDEBUG" "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG" -DCMAKE_INSTALL_LIBDIR=lib)
}
