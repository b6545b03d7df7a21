#pragma once

#include "base/error.hpp"

namespace rdma {

// The firmware's health reporters of one PCI function, as a list of named values: "REPORTER state"
// is 1 in error, and "REPORTER errors" counts them. It needs no privilege, and no firmware command.
Result<std::string> query_firmware_health(std::string_view pci_address);

}  // namespace rdma
