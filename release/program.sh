# shellcheck shell=bash
# shellcheck disable=SC2154  # scripts/release and use_toolchain set the variables
# Builds the exporter in $build, against the libraries in $prefix.

check_that_it_needs_only_old_glibc() {
  local others newest
  others=$("$triple-readelf" -d "$1" | grep -E 'NEEDED|R(UN)?PATH' |
    grep -vE '\[(lib(c|m|dl|rt|pthread)|ld-linux-[a-z0-9-]+)\.so\.[0-9]\]') || true
  [[ -z $others ]] || die "$1 needs more than glibc: $others"
  newest=$("$triple-readelf" -V "$1" | grep -oE 'GLIBC_[0-9.]+' | sort -uV | tail -n 1)
  sort -CV <<<"$newest"$'\n'GLIBC_2.28 || die "$1 needs $newest"
}

build_program() {
  local linking=(-pie -static-libstdc++ -static-libgcc '-Wl,-z,relro,-z,now,--gc-sections,--as-needed,--build-id')
  say "Building the exporter for $triple"
  # CMake would keep the compiler and libraries that it found first.
  grep -qsF "$work/bin/$CXX" "$build"/CMakeFiles/*/CMakeCXXCompiler.cmake || rm -rf "$build"
  cmake -S "$repository" -B "$build" "${cross_cmake[@]}" -DCMAKE_INSTALL_PREFIX=/usr \
    "-DBPF_CLANG=$work/bin/bpf-clang" \
    "-DRDMA_EXPORTER_CIVETWEB_SOURCE=$prefix/civetweb" "-DCMAKE_EXE_LINKER_FLAGS=${linking[*]}" >/dev/null
  cmake --build "$build" --parallel "$(nproc)" >&2
  check_that_it_needs_only_old_glibc "$build/$name"
}
