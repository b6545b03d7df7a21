#pragma once

#include "collectors/adapters/adapter_guard.hpp"

// The firmware timeouts that an exporter has met, for the next run and for every command. It is a
// file of its own, so that reading it costs nothing beside a large state.
namespace rdma {

// Empty if there is no usable file.
AdapterGuards::Timeouts read_timeouts(const std::string& directory, Host& host);
// Removes the file if there are none.
Result<void> write_timeouts(const std::string& directory, Host& host,
                            const AdapterGuards::Timeouts& timeouts);

}  // namespace rdma
