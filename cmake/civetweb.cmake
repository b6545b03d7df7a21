# Defines the target `civetweb`. It is built from source, since the exporter gives it its connections.
set(RDMA_EXPORTER_CIVETWEB_SOURCE "" CACHE PATH "The source of civetweb 1.15 or 1.16; Debian's if empty")

set(civetweb_source ${RDMA_EXPORTER_CIVETWEB_SOURCE})
if(NOT civetweb_source)
  execute_process(COMMAND bash -c "source scripts/lib/common.sh && civetweb_source"
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE civetweb_source
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT EXISTS ${civetweb_source}/src/civetweb.c)
  message(FATAL_ERROR "Give the source of civetweb 1.15 or 1.16 with -DRDMA_EXPORTER_CIVETWEB_SOURCE=DIRECTORY")
endif()

enable_language(C)
add_library(civetweb OBJECT ${civetweb_source}/src/civetweb.c)
target_include_directories(civetweb SYSTEM PUBLIC ${civetweb_source}/include)
# exporter/http/request_pool.cpp defines the four functions.
target_compile_definitions(civetweb PRIVATE USE_IPV6 USE_X_DOM_SOCKET NO_SSL NO_CGI NO_FILES
  socket=civetweb_socket bind=civetweb_bind listen=civetweb_listen accept=civetweb_accept)
# Third-party code is neither warned about nor sanitized.
target_compile_options(civetweb PRIVATE -w -fno-sanitize=all)
