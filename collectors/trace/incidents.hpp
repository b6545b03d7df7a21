#pragma once

#include "host/trace/digest.hpp"

namespace rdma {

// Gives it its names and times, and no owner. Absent for an event that is not known.
std::optional<Incident> describe_incident(const TraceDigest::Incidents& traced, Time now);

}  // namespace rdma
