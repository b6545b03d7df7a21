# shellcheck shell=bash
# shellcheck disable=SC2154  # common.sh sets the paths
# Fetches and unpacks the archives of release/sources.txt. Needs scripts/lib/common.sh.

archives=$cache/release/sources

source_names() { awk '!/^#/ { print $1 }' "$repository/release/sources.txt"; }

# source_field NAME version|licence|texts|path|checksum|address
source_field() {
  local -A column=([version]=2 [licence]=3 [texts]=4 [path]=5 [checksum]=6 [address]=7)
  awk -v name="$1" -v at="${column[$2]}" '$1 == name { print $at }' "$repository/release/sources.txt"
}

archive_of() { printf '%s/%s\n' "$archives" "$(basename "$(source_field "$1" path)")"; }

has_its_checksum() { sha256sum --check --status <<<"$(source_field "$1" checksum)  $2" 2>/dev/null; }

fetch_sources() {
  local name file mirror address
  mkdir -p "$archives"
  for name in $(source_names); do
    file=$(archive_of "$name")
    ! has_its_checksum "$name" "$file" || continue
    say "Fetching $name"
    mirror=$(with_fresh_lists debian_mirror) || die "apt knows no mirror of Debian"
    for address in "${mirror%/}/pool/main/$(source_field "$name" path)" $(source_field "$name" address); do
      ! curl -fsSL --retry 3 -o "$file" "$address" || break
    done
    has_its_checksum "$name" "$file" ||
      die "found no archive of $name with its checksum; put one at $file, or update release/sources.txt"
  done
}

# unpack_source_of NAME DIRECTORY
unpack_source_of() {
  mkdir -p "$2"
  tar -C "$2" --strip-components=1 --no-same-owner -xf "$(archive_of "$1")"
}
