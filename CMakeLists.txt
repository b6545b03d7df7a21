cmake_minimum_required(VERSION 3.22)
project(rdma-resource-exporter VERSION 0.3.0 LANGUAGES CXX)

option(RDMA_EXPORTER_TESTS "Build the tests and their tools" OFF)
option(RDMA_EXPORTER_WERROR "Treat compiler warnings as errors" OFF)
set(RDMA_EXPORTER_SANITIZE "" CACHE STRING "Value for -fsanitize, such as address,undefined")

# Parsing system headers dominates compile time, so a unity build is several times faster.
option(CMAKE_UNITY_BUILD "Compile the sources in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 25 CACHE STRING "The sources in a batch")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# GCC 12 gives false warnings about std::string at -O3.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

add_compile_options(-Wall -Wextra -Wconversion -Wsign-conversion -Wshadow
                    -Wno-missing-field-initializers -fstack-protector-strong)
# A scrape makes many short calls into libc and libmnl, and this spares each a jump.
add_compile_options(-fno-plt)
if(RDMA_EXPORTER_WERROR)
  add_compile_options(-Werror)
endif()
if(RDMA_EXPORTER_SANITIZE)
  add_compile_options(-fsanitize=${RDMA_EXPORTER_SANITIZE} -fno-sanitize-recover=all -g1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${RDMA_EXPORTER_SANITIZE})
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(spdlog REQUIRED)
find_package(tl-expected REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
# The program loads libibverbs at run time.
find_path(VERBS_INCLUDE_DIR infiniband/verbs.h REQUIRED)
include_directories(SYSTEM ${UTFCPP_INCLUDE_DIR} ${VERBS_INCLUDE_DIR})
# prometheus-cpp's CMake package would also ask for curl, which only its push client needs.
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(mnl REQUIRED IMPORTED_TARGET libmnl)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(crypt REQUIRED IMPORTED_TARGET libcrypt)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(curses REQUIRED ncursesw)
pkg_check_modules(bpf REQUIRED IMPORTED_TARGET libbpf>=1.0)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(cap REQUIRED IMPORTED_TARGET libcap)
find_library(IBERTY_LIBRARY iberty REQUIRED)
include(cmake/civetweb.cmake)
include(cmake/probes.cmake)

# A library of all the sources in a top-level folder.
function(add_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(rdma_${folder} STATIC ${sources})
  target_link_libraries(rdma_${folder} PUBLIC ${ARGN})
endfunction()

add_layer(base tl::expected Threads::Threads fmt::fmt)
add_layer(model rdma_base)
add_layer(host rdma_model rdma_probes PkgConfig::mnl ${CMAKE_DL_LIBS} PkgConfig::deflate
          PkgConfig::bpf PkgConfig::dw PkgConfig::cap ${IBERTY_LIBRARY} PkgConfig::re2
          PkgConfig::zlib nlohmann_json::nlohmann_json)
add_layer(netlink rdma_host)
add_layer(collectors rdma_netlink)
add_layer(findings rdma_netlink)
include(cmake/finding_kinds.cmake)
add_layer(exporter rdma_collectors rdma_findings PkgConfig::prometheus CLI11::CLI11 spdlog::spdlog
          OpenSSL::SSL PkgConfig::crypt PkgConfig::yaml)
# ncurses' flags and macros are kept to the one file that uses it.
target_link_libraries(rdma_exporter PRIVATE civetweb ${curses_LINK_LIBRARIES})
set_source_files_properties(exporter/commands/screen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS "${curses_CFLAGS}")

execute_process(COMMAND git rev-parse --short HEAD WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                OUTPUT_VARIABLE revision OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
set_source_files_properties(exporter/main.cpp PROPERTIES COMPILE_DEFINITIONS
  "EXPORTER_VERSION=\"${PROJECT_VERSION}\";EXPORTER_REVISION=\"${revision}\"")
add_executable(rdma-resource-exporter exporter/main.cpp)
target_link_libraries(rdma-resource-exporter PRIVATE rdma_exporter)

include(cmake/install.cmake)

if(RDMA_EXPORTER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
