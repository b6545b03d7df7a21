#pragma once

#include <optional>
#include <span>

#include "host/live_host.hpp"
#include "model/trace/trace_view.hpp"

// The parts of tracing, and what can stand in the way of each.
namespace rdma {

struct FeatureSpec {
  std::string_view name;
  const char* module;
  // Programs, separated by spaces, which are attached in this order. One whose name ends in "?" is
  // left out where the kernel lacks its function.
  std::string_view programs;
  bool is_of_mlx5 = false;
};

std::span<const FeatureSpec> all_features();

// A TraceFeature without a name. Absent if nothing is known to prevent tracing on this host.
std::optional<TraceFeature> obstacle_to_tracing(const Roots& roots);
// The same for an error of loading or attaching.
TraceFeature obstacle_of_error(int error);
// The features that every host has, each with that obstacle.
std::vector<TraceFeature> all_held_up_by(const TraceFeature& obstacle);

// Whether the devices and modules that are there now let each feature be attached. The features
// of mlx5 are left out unless there is such a device.
std::vector<TraceFeature> examine_features(const Roots& roots);

}  // namespace rdma
