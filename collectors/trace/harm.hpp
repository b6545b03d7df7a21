#pragma once

#include "host/trace/digest.hpp"

namespace rdma {

// Those of the open failures that a program did not shrug off. docs/tracing.md states the rules.
std::vector<const TraceDigest::OpenFailure*> harmful_failures(const TraceDigest& digest);

}  // namespace rdma
