#pragma once

#include "host/recording.hpp"

namespace rdma {

// Makes a pass safe to share: removes memory keys, memory addresses and command lines.
void redact(RecordedPass& pass, bool keeps_symbols = false);

}  // namespace rdma
