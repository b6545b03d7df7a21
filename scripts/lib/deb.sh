# shellcheck shell=bash
# Lays out a package's files, and makes a Debian package of them.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

name=rdma-resource-exporter
version=$(sed -n 's/^project(.* VERSION \([0-9.]*\) .*/\1/p' "$repository/CMakeLists.txt")

# stage_files BUILD ROOT
stage_files() {
  rm -rf "$2"
  DESTDIR=$2 cmake --install "$1" --strip >/dev/null
  install -D -m 644 "$repository/deploy/systemd/environment" "$2/etc/default/$name"
  gzip -9n "$2/usr/share/man/man1/$name.1"
}

# make_deb ROOT ARCHITECTURE [LIBRARIES]
# ROOT ends in debian/NAME, where dpkg's tools expect it. LIBRARIES stands for dpkg-shlibdeps's finding.
make_deb() (
  cd "$1/../.." || exit
  install -D -m 755 -t "$1/DEBIAN" "$repository"/deploy/debian/{postinst,prerm,postrm}
  install -m 644 -t "$1/DEBIAN" "$repository/deploy/debian/conffiles"
  cp "$repository/deploy/debian/control" debian/
  printf '%s (%s) unstable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- %s  %s\n' "$name" "$version" \
    "$(sed -n 's/^Maintainer: //p' debian/control)" "$(date -uR -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")" \
    >debian/changelog
  gzip -9n <debian/changelog >"$1/usr/share/doc/$name/changelog.gz"
  if (($# > 2)); then
    echo "shlibs:Depends=$3" >debian/substvars
  else
    dpkg-shlibdeps "$1/usr/bin/$name"
  fi
  DEB_HOST_ARCH=$2 dpkg-gencontrol "-P$1"
  (cd "$1" && find usr -type f -exec md5sum {} + | sort -k 2 >DEBIAN/md5sums)
  dpkg-deb --root-owner-group -Zxz --build "$1" "$repository/dist" >/dev/null
)
