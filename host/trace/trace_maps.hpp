#pragma once

#include <memory>

#include "base/error.hpp"

struct bpf_object;

namespace rdma {

using BpfObject = std::shared_ptr<bpf_object>;

// The eBPF programs' maps. They outlast the programs, which come and go with the RDMA modules.
class TraceMaps {
 public:
  static Result<TraceMaps> create();

  // The descriptor of a map.
  int operator[](const char* name) const;
  // The embedded programs, set to use these maps. None is loaded, or chosen for loading.
  BpfObject open_programs() const;

 private:
  explicit TraceMaps(BpfObject object) : object_(std::move(object)) {}

  BpfObject object_;
};

}  // namespace rdma
