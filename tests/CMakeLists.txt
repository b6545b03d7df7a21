pkg_check_modules(ibverbs REQUIRED IMPORTED_TARGET libibverbs)
pkg_check_modules(mlx5 REQUIRED IMPORTED_TARGET libmlx5)
pkg_check_modules(rdmacm REQUIRED IMPORTED_TARGET librdmacm)

function(add_tool name source)
  add_executable(rdma-${name} ${source})
  target_link_libraries(rdma-${name} PRIVATE ${ARGN})
endfunction()

add_tool(workload tools/workload.cpp rdma_base PkgConfig::ibverbs PkgConfig::rdmacm)
add_tool(mlx5-workload tools/mlx5_workload.cpp PkgConfig::mlx5 PkgConfig::ibverbs)
add_tool(leaky-server tools/leaky_server.cpp PkgConfig::ibverbs)
add_library(rdma-leaky-plugin MODULE tools/leaky_plugin.cpp)
set_target_properties(rdma-leaky-plugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
foreach(target rdma-leaky-server rdma-leaky-plugin)
  target_compile_options(${target} PRIVATE -O2 -g -fomit-frame-pointer -fno-sanitize=all
                         -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()
add_dependencies(rdma-leaky-server rdma-leaky-plugin)
file(GLOB reference_sources CONFIGURE_DEPENDS tools/reference/*.cpp)
add_tool(reference "${reference_sources}" rdma_exporter)
add_tool(stopwatch bench/stopwatch.cpp rdma_exporter)
add_library(leak_histories STATIC leaks/trial.cpp)
target_link_libraries(leak_histories PUBLIC rdma_findings)
file(GLOB score_sources CONFIGURE_DEPENDS leaks/families*.cpp leaks/score.cpp)
add_tool(leak-score "${score_sources}" leak_histories)
file(GLOB story_sources CONFIGURE_DEPENDS findings/st*.cpp)
add_library(stories STATIC ${story_sources})
target_link_libraries(stories PUBLIC rdma_exporter)
add_tool(story-scrapes findings/scrapes.cpp stories)
# They would take longer to optimise than to run.
foreach(target stories rdma-story-scrapes rdma-reference rdma-leak-score)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

add_custom_target(guest-programs)
add_dependencies(guest-programs rdma-resource-exporter rdma-workload rdma-reference
                 rdma-stopwatch rdma-leaky-server rdma-mlx5-workload rdma-story-scrapes
                 rdma-leak-score)

find_package(Catch2 REQUIRED)
file(GLOB unit_sources CONFIGURE_DEPENDS */*_test.cpp support/*.cpp)
add_executable(unit-tests ${unit_sources})
target_compile_definitions(unit-tests PRIVATE CATCH_CONFIG_ENABLE_PAIR_STRINGMAKER
                           TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
                           LEAKY_PLUGIN="$<TARGET_FILE:rdma-leaky-plugin>")
add_dependencies(unit-tests rdma-leaky-plugin)
target_link_libraries(unit-tests PRIVATE leak_histories stories Catch2::Catch2WithMain)
add_test(NAME unit COMMAND unit-tests)

add_subdirectory(fuzz)
