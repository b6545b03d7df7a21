# shellcheck shell=bash
# shellcheck disable=SC2154  # use_toolchain sets the variables
# Builds each dependency as a static library in $prefix. A recipe starts in its unpacked source.
# Needs release/sources.sh, and use_toolchain of release/toolchain.sh.

# Each comes after those that it needs.
libraries=(zlib elfutils libbpf libcap libdeflate libiberty libmnl libxcrypt ncurses openssl rdma-core
  civetweb cli11 expected fmt json prometheus-cpp re2 spdlog utfcpp yaml-cpp)

make_quickly() { make -s -j "$(nproc)" "$@"; }

configure() { ./configure "--host=$triple" "--prefix=$prefix" CFLAGS=-O2 "$@"; }

with_cmake() {
  cmake -S . -B out "${cross_cmake[@]}" "-DCMAKE_INSTALL_PREFIX=$prefix" -DBUILD_SHARED_LIBS=OFF \
    -DBUILD_TESTING=OFF "$@"
  cmake --build out --parallel "$(nproc)" --target install
}

recipe_zlib() {
  CFLAGS=-O2 ./configure --static "--prefix=$prefix"
  make_quickly install
}

recipe_elfutils() {
  local folder
  configure --disable-{nls,debuginfod,libdebuginfod,demangler,symbol-versioning} --without-{bzlib,lzma,zstd}
  make_quickly -C lib
  make_quickly -C libelf libelf.a
  "$AR" rsD libelf/libelf.a lib/eu-search.o
  for folder in libcpu backends libebl libdwelf libdwfl; do
    make_quickly -C libdw known-dwarf.h
    make_quickly -C "$folder" "lib$(sed 's/^lib//; s/backends/ebl_backends/' <<<"$folder").a"
  done
  make_quickly -C libdw libdw.a
  install -D -m 644 -t "$prefix/lib" libelf/libelf.a libdw/libdw.a
  install -D -m 644 -t "$prefix/include" libelf/{libelf,gelf}.h libdw/dwarf.h
  install -D -m 644 -t "$prefix/include/elfutils" libdw/libdw.h libdwfl/libdwfl.h libdwelf/libdwelf.h
  make_quickly -C config install-pkgconfigDATA
}

recipe_libbpf() {
  make_quickly -C src BUILD_STATIC_ONLY=1 NO_PKG_CONFIG=1 CFLAGS=-O2 "PREFIX=$prefix" LIBSUBDIR=lib install
}

recipe_libcap() {
  make_quickly -C libcap "CC=$CC" "AR=$AR" "RANLIB=$RANLIB" BUILD_CC=gcc SHARED=no PTHREADS=no USE_GPERF=no \
    "prefix=$prefix" lib=lib install-static
}

recipe_libdeflate() { with_cmake -DLIBDEFLATE_BUILD_{SHARED_LIB,GZIP}=OFF; }

recipe_libiberty() {
  cd libiberty || return
  # Later versions of glibc refuse to link these, which would break the relinking archive.
  configure libiberty_cv_var_sys_{errlist,nerr,siglist}=no
  make_quickly
  install -D -m 644 -t "$prefix/lib" libiberty.a
  install -D -m 644 -t "$prefix/include/libiberty" ../include/{demangle,libiberty,ansidecl}.h
}

recipe_libmnl() {
  configure --enable-static --disable-shared --without-doxygen
  make_quickly install
}

recipe_libxcrypt() {
  autoreconf -i
  configure --disable-{shared,obsolete-api,werror,symvers,xcrypt-compat-files} --enable-hashes=bcrypt,bcrypt_a,bcrypt_y
  make_quickly install
}

recipe_ncurses() {
  configure --enable-{widec,pc-files,overwrite} --disable-{db-install,stripping} --with-build-cc=gcc \
    --without-{shared,debug,ada,cxx,cxx-binding,manpages,progs,tests,gpm} \
    "--with-pkg-config-libdir=$prefix/lib/pkgconfig" --with-default-terminfo-dir=/usr/share/terminfo \
    --with-terminfo-dirs=/etc/terminfo:/lib/terminfo:/usr/share/terminfo
  make_quickly libs
  make -s install.libs install.includes
}

# The host's openssl.cnf is written for the host's build of OpenSSL, so it is not read.
recipe_openssl() {
  ./Configure "linux-${triple%%-*}" -O2 --prefix=/usr --libdir=lib --openssldir=/etc/ssl \
    no-{shared,module,dso,engine,legacy,autoload-config,apps,tests,docs,ui-console,comp,quic,dtls,srp,psk} \
    no-{cmp,cms,ts,ct,ocsp,http,aria,bf,camellia,cast,idea,md4,mdc2,rc2,rc4,rmd160,seed,sm2,sm3,sm4,whirlpool}
  make_quickly build_libs
  install -D -m 644 -t "$prefix/lib" libssl.a libcrypto.a
  install -D -m 644 -t "$prefix/include/openssl" include/openssl/*.h
}

# Only headers, since the program loads the host's libibverbs.
recipe_rdma-core() {
  install -D -m 644 -t "$prefix/include/infiniband" libibverbs/verbs{,_api}.h
  install -D -m 644 -t "$prefix/include/infiniband" kernel-headers/rdma/ib_user_ioctl_verbs.h
}

# Debian's archive leaves out the generated tables.
recipe_re2() {
  local table
  sed -i 's|^_UNICODE_DIR = .*|_UNICODE_DIR = "/usr/share/unicode"|' re2/unicode.py
  perl re2/make_perl_groups.pl >re2/perl_groups.cc
  for table in casefold groups; do /usr/bin/python3 "re2/make_unicode_$table.py" >"re2/unicode_$table.cc"; done
  make_quickly "CXX=$CXX" "AR=$AR" "CXXFLAGS=-O2 -DNDEBUG" "prefix=$prefix" static-install
}

# The program's own build compiles it.
recipe_civetweb() {
  local name
  unpack_source_of civetweb-fixes debian
  while read -r name; do patch -p1 <"debian/patches/$name"; done <debian/patches/series
  mkdir -p "$prefix/civetweb"
  cp -r src include "$prefix/civetweb"
}

recipe_cli11() { with_cmake -DCLI11_BUILD_{TESTS,EXAMPLES,DOCS}=OFF; }
recipe_expected() { with_cmake -DEXPECTED_BUILD_{TESTS,PACKAGE}=OFF; }
recipe_fmt() { with_cmake -DFMT_{TEST,DOC}=OFF; }
recipe_json() { with_cmake -DJSON_BuildTests=OFF; }
recipe_prometheus-cpp() { with_cmake -DENABLE_{PULL,PUSH,COMPRESSION,TESTING}=OFF -DUSE_THIRDPARTY_LIBRARIES=OFF; }
recipe_spdlog() { with_cmake -DSPDLOG_FMT_EXTERNAL=ON -DSPDLOG_BUILD_EXAMPLE=OFF -DCMAKE_UNITY_BUILD=ON; }
recipe_utfcpp() { cp -rT source "$prefix/include/utf8cpp"; }
recipe_yaml-cpp() { with_cmake -DYAML_CPP_BUILD_{TESTS,TOOLS,CONTRIB}=OFF -DCMAKE_CXX_FLAGS=-includecstdint; }

build_libraries() {
  local name
  mkdir -p "$prefix/include" "$work/built"
  for name in "${libraries[@]}"; do
    [[ ! -f $work/built/$name ]] || continue
    say "Building $name for $triple"
    rm -rf "$work/source"
    unpack_source_of "$name" "$work/source"
    # In the background, since a subshell whose status is tested does not stop at an error.
    (cd "$work/source" && SOURCE_DATE_EPOCH=1 "recipe_$name") >"$work/log" 2>&1 &
    wait "$!" || { tail -n 40 "$work/log" >&2 && die "cannot build $name; see $work/log"; }
    touch "$work/built/$name"
  done
  rm -rf "$work/source"
}
