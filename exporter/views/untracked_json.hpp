#pragma once

#include "model/view.hpp"

// What the running exporter tells its commands of the objects that only its tracing sees.
namespace rdma {

inline constexpr std::string_view kUntrackedPath = "/untracked.json";

std::string untracked_json(const HostView& view);

// Adds them to the holders of a view. Changes nothing if the exporter does not trace this host.
void add_untracked_from(std::string_view json, HostView& view);

}  // namespace rdma
