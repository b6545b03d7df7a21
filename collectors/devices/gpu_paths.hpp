#pragma once

#include "host/host.hpp"
#include "model/pci.hpp"

namespace rdma {

Path pci_file(const std::string& address, std::string_view name = {});

// Fills in all that the bus has about GPUs, from sysfs alone.
void add_gpu_paths(Host& host, const std::vector<std::string>& gpus, PciBus& bus);

}  // namespace rdma
