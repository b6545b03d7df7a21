#include "host/trace/trace_maps.hpp"

#include <bpf/libbpf.h>

#include <system_error>

// cmake/probes.cmake embeds the compiled programs.
extern "C" const char rdma_probes_begin[];  // NOLINT(modernize-avoid-c-arrays)
extern "C" const char rdma_probes_end[];    // NOLINT(modernize-avoid-c-arrays)

namespace rdma {
namespace {

BpfObject open_embedded_object() {
  // Each failure is reported in one sentence instead.
  libbpf_set_print(nullptr);
  const auto size = static_cast<std::size_t>(rdma_probes_end - rdma_probes_begin);
  const bpf_object_open_opts options{.sz = sizeof options, .object_name = "rdma"};
  BpfObject object(bpf_object__open_mem(rdma_probes_begin, size, &options), bpf_object__close);
  if (!object) throw std::system_error(errno, std::generic_category(), "opening the eBPF programs");
  for (bpf_program* program = nullptr;
       (program = bpf_object__next_program(object.get(), program)) != nullptr;) {
    bpf_program__set_autoload(program, false);
  }
  return object;
}

}  // namespace

Result<TraceMaps> TraceMaps::create() {
  BpfObject object = open_embedded_object();
  if (const int error = -bpf_object__load(object.get())) {
    return fail_with_errno(error, "creating the eBPF maps");
  }
  return TraceMaps(std::move(object));
}

int TraceMaps::operator[](const char* name) const {
  return bpf_object__find_map_fd_by_name(object_.get(), name);
}

BpfObject TraceMaps::open_programs() const {
  BpfObject object = open_embedded_object();
  const bpf_map* own = nullptr;
  for (bpf_map* map = nullptr; (map = bpf_object__next_map(object.get(), map)) != nullptr;) {
    own = bpf_object__next_map(object_.get(), own);
    const bool is_constant = (bpf_map__map_flags(map) & BPF_F_RDONLY_PROG) != 0;
    if (const int error = is_constant ? 0 : -bpf_map__reuse_fd(map, bpf_map__fd(own))) {
      throw std::system_error(error, std::generic_category(), "sharing the eBPF maps");
    }
  }
  return object;
}

}  // namespace rdma
