# Defines the target `civetweb`: built from source if a path is given, otherwise the system's.
set(RDMA_EXPORTER_CIVETWEB_SOURCE "" CACHE PATH "civetweb's source, to build it with TLS and IPv6")

if(RDMA_EXPORTER_CIVETWEB_SOURCE)
  enable_language(C)
  add_library(civetweb STATIC ${RDMA_EXPORTER_CIVETWEB_SOURCE}/src/civetweb.c)
  target_include_directories(civetweb SYSTEM PUBLIC ${RDMA_EXPORTER_CIVETWEB_SOURCE}/include)
  target_compile_definitions(civetweb PRIVATE USE_IPV6 OPENSSL_API_1_1 NO_SSL_DL NO_CGI NO_FILES
                                              SOCKET_TIMEOUT_QUANTUM=100)
  # Silence warnings in third-party code.
  target_compile_options(civetweb PRIVATE -w)
  target_link_libraries(civetweb PRIVATE OpenSSL::SSL Threads::Threads)
else()
  find_package(civetweb REQUIRED)
  add_library(civetweb INTERFACE)
  target_link_libraries(civetweb INTERFACE civetweb::civetweb)
endif()
