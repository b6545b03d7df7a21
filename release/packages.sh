# shellcheck shell=bash
# shellcheck disable=SC2154  # scripts/release and use_toolchain set the variables
# Packs the program in $build as an archive, an RPM and a Debian package, all from the same files.

# Packs a folder as dist/FOLDER.tar.gz.
make_archive() {
  tar -C "${1%/*}" --sort=name --owner=0 --group=0 --numeric-owner "--mtime=@$SOURCE_DATE_EPOCH" -c "${1##*/}" |
    gzip -n >"$repository/dist/${1##*/}.tar.gz"
}

# make_rpm ROOT ARCHITECTURE
make_rpm() {
  rpmbuild --quiet -bb --target "${machine_of[$2]}-linux" --define "_topdir $build/rpm" --define "staged $1" \
    --define "exporter_version $version" --define "_rpmdir $repository/dist" \
    --define '_rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' \
    --define "changed $(date -u -d "@$SOURCE_DATE_EPOCH" '+%a %b %d %Y')" "deploy/rpm/$name.spec" >&2
}

# make_packages ARCHITECTURE
make_packages() {
  local root=$build/debian/$name folder=$build/archive/$name-$version-linux-$1
  say "Packing for $1"
  stage_files "$build" "$root"
  install -m 644 dist/THIRD-PARTY-NOTICES.txt "$root/usr/share/doc/$name/"
  install -m 644 "dist/$name-$version.cdx.json" "$root/usr/share/doc/$name/sbom.cdx.json"

  rm -rf "$build/archive"
  install -D -t "$folder" deploy/archive/install
  cp -r "$root"/usr/* "$folder"
  make_archive "$folder"

  make_rpm "$root" "$1"

  install -m 644 deploy/debian/copyright "$root/usr/share/doc/$name/"
  install -D -m 644 deploy/debian/lintian-overrides "$root/usr/share/lintian/overrides/$name"
  CC=gcc make_deb "$root" "$1" 'libc6 (>= 2.28)'
}
