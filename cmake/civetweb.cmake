# Defines the target `civetweb`: built from source if a path is given, otherwise the system's.
set(RDMA_EXPORTER_CIVETWEB_SOURCE "" CACHE PATH "civetweb's source, to build it with IPv6")

if(RDMA_EXPORTER_CIVETWEB_SOURCE)
  enable_language(C)
  add_library(civetweb STATIC ${RDMA_EXPORTER_CIVETWEB_SOURCE}/src/civetweb.c)
  target_include_directories(civetweb SYSTEM PUBLIC ${RDMA_EXPORTER_CIVETWEB_SOURCE}/include)
  target_compile_definitions(civetweb PRIVATE USE_IPV6 NO_SSL NO_CGI NO_FILES)
  # Third-party code is neither warned about nor sanitized, like the system's build.
  target_compile_options(civetweb PRIVATE -w -fno-sanitize=all)
  target_link_libraries(civetweb PRIVATE Threads::Threads)
else()
  find_package(civetweb REQUIRED)
  add_library(civetweb INTERFACE)
  target_link_libraries(civetweb INTERFACE civetweb::civetweb)
endif()
