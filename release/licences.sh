# shellcheck shell=bash
# shellcheck disable=SC2154  # scripts/release and use_toolchain set the variables
# The notices, the SBOM, and what the LGPL asks of a program that is linked statically.

lgpl_sources() {
  local source
  for source in $(source_names); do
    [[ $(source_field "$source" licence) != LGPL* ]] || echo "$source"
  done
}

write_notices() {
  local source text
  fold -s -w 100 <<END | sed 's/ $//'
$name $version contains code of the projects below. Their authors hold the copyright, and give it under the terms that follow each name.

These are under the GNU Lesser General Public License: $(lgpl_sources | xargs). You may change them, link the program again with your version, and reverse-engineer it to debug that. The file $name-$version-relink-ARCHITECTURE.tar.gz of the same release has their source, the program's object code, and a script that links it.

The program also contains the runtime libraries of GCC $gcc_version, under the GCC Runtime Library Exception 3.1. libiberty's demangler is under the GPL 2 or later, with unlimited permission to link it into other programs.
END
  for source in $(source_names); do
    printf '\n======== %s %s (%s) ========\n' "$source" "$(source_field "$source" version)" \
      "$(source_field "$source" licence)"
    for text in $(source_field "$source" texts | tr , ' '); do
      echo
      tar -xOf "$(archive_of "$source")" --wildcards --no-wildcards-match-slash "*/$text"
    done
  done
}

# CycloneDX 1.5. Both architectures are built from the same sources.
write_sbom() {
  grep -v '^#' release/sources.txt | jq -Rn --arg name "$name" --arg version "$version" --arg gcc "$gcc_version" '
    def library($name; $version; $licence): {
      type: "library", "bom-ref": $name, name: $name, version: $version,
      purl: "pkg:generic/\($name)@\($version | @uri)", licenses: [{expression: $licence}]};
    [(inputs / " " | library(.[0]; .[1]; .[2]) + {hashes: [{alg: "SHA-256", content: .[5]}]}),
     library("gcc-runtime"; $gcc; "GPL-3.0-or-later WITH GCC-exception-3.1")] as $components
    | {bomFormat: "CycloneDX", specVersion: "1.5", version: 1,
       metadata: {timestamp: (env.SOURCE_DATE_EPOCH | tonumber | todate),
                  component: {type: "application", "bom-ref": $name, name: $name, version: $version}},
       components: $components, dependencies: [{ref: $name, dependsOn: ($components | map(.name))}]}'
}

# make_relinking_kit ARCHITECTURE
make_relinking_kit() {
  local kit=$build/kit/$name-$version-relink-$1 source
  rm -rf "$build/kit"
  install -D -m 644 -t "$kit/lib" "$build"/*.a "$prefix"/lib/*.a "$("$CXX" -print-file-name=libstdc++.a)"
  find "$build/CMakeFiles/$name.dir" -name '*.o' -exec cp {} "$kit/main.o" ';'
  "$triple-strip" --strip-debug --enable-deterministic-archives "$kit"/lib/*.a
  for source in $(lgpl_sources); do install -D -m 644 -t "$kit/sources" "$(archive_of "$source")"; done
  install -m 644 -t "$kit/sources" release/{sources.txt,toolchain.sh,libraries.sh}
  install -m 644 -t "$kit" dist/THIRD-PARTY-NOTICES.txt
  install -t "$kit" release/relink
  make_archive "$kit"
}
