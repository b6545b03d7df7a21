# shellcheck shell=bash
# Needs common.sh, and the repository as the working directory.

run_clang_tidy() {
  # Each library is checked as one unit, since most of the time goes into the system's headers. The
  # static analyzer follows included .cpp files only from a file with UnifiedSource in its name.
  say "clang-tidy"
  cmake -S . -B build-lint -G Ninja --log-level=WARNING -DRDMA_EXPORTER_TESTS=ON \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 >/dev/null
  sed -i -E 's/unity_([0-9]+)_cxx/UnifiedSource\1/g' build-lint/compile_commands.json
  while read -r unit; do
    cp "$unit" "${unit%/*}/UnifiedSource0.cxx"
  done < <(find build-lint -name unity_0_cxx.cxx)
  # The analyzer's usual budget for each function would take most of the time of all tests.
  run-clang-tidy -p build-lint -j "$(nproc)" -quiet -config "$(<.clang-tidy)" \
    -extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=10000} '\.c(xx|pp)?$' >build-lint/report 2>&1 || {
    cat build-lint/report
    die "clang-tidy has objections"
  }
}
