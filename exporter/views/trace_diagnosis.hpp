#pragma once

#include "exporter/views/diagnosis.hpp"

namespace rdma {

// `whose` says which process has these features, such as "the running exporter".
std::vector<Finding> diagnose_tracing(const std::vector<TraceFeature>& features,
                                      const std::string& whose);

// For a host that is not traced: the devices on which cgroups are charged for far more objects than
// nldev lists.
std::vector<Finding> find_unlisted_objects(const HostView& view);

}  // namespace rdma
