#pragma once

#include "collectors/adapters/adapter_guard.hpp"
#include "exporter/state/state_file.hpp"
#include "findings/judge.hpp"

// The smaller files beside the state, whose formats docs/formats.md has. One that is missing,
// damaged or from another boot is passed over.
namespace rdma {

// So that neither a restart nor a command costs a hung adapter further command slots.
AdapterGuards::Timeouts read_timeouts(const std::string& directory, Host& host);
// With no timeouts, it removes the file.
Result<void> write_timeouts(const std::string& directory, Host& host,
                            const AdapterGuards::Timeouts& timeouts);

// For Judge::load(). Empty if there is none.
std::string read_history(const std::string& directory, Host& host);
Result<void> write_history(const std::string& directory, Host& host, const Judge& judge);

// For Judge::load_journal(). Empty if there is none.
std::string read_journal(const std::string& directory, Host& host);
Result<void> write_journal(const std::string& directory, Host& host, const Judge& judge);

}  // namespace rdma
