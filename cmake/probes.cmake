# Compiles the eBPF programs, and embeds them in the library rdma_probes.
find_program(BPF_CLANG clang REQUIRED)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(bpf_architecture arm64)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64)$")
  set(bpf_architecture x86)
else()
  set(bpf_architecture none)
endif()

set(probes ${PROJECT_BINARY_DIR}/probes.o)
file(GLOB probe_sources CONFIGURE_DEPENDS host/trace/bpf/* host/trace/records.h)
# The bpf target does not search the folder that has <asm/types.h>.
set(bpf_includes ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} ${bpf_INCLUDE_DIRS})
list(FILTER bpf_includes EXCLUDE REGEX "c\\+\\+|/gcc/|/clang/")
list(TRANSFORM bpf_includes PREPEND -idirafter)
add_custom_command(
  OUTPUT ${probes} DEPENDS ${probe_sources} VERBATIM
  COMMAND ${BPF_CLANG} -target bpf -mcpu=v3 -O2 -g -Wall $<$<BOOL:${RDMA_EXPORTER_WERROR}>:-Werror>
          -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -fdebug-compilation-dir=.
          -D__TARGET_ARCH_${bpf_architecture} -I${PROJECT_SOURCE_DIR} ${bpf_includes}
          -c ${PROJECT_SOURCE_DIR}/host/trace/bpf/probes.c -o ${probes}
  COMMAND_EXPAND_LISTS)

enable_language(ASM)
file(CONFIGURE OUTPUT probes.S CONTENT [[
  .section .rodata
  .balign 8
  .globl rdma_probes_begin, rdma_probes_end
rdma_probes_begin:
  .incbin "${probes}"
rdma_probes_end:
  .section .note.GNU-stack, "", %progbits
]])
add_library(rdma_probes STATIC ${PROJECT_BINARY_DIR}/probes.S)
set_source_files_properties(${PROJECT_BINARY_DIR}/probes.S PROPERTIES OBJECT_DEPENDS ${probes})
set_target_properties(rdma_probes PROPERTIES COMPILE_OPTIONS "")
