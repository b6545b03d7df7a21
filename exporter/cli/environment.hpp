#pragma once

#include "exporter/cli/command_line.hpp"

namespace rdma {

using Environment = std::map<std::string, std::string>;

std::string variable_of(const std::string& flag);
std::vector<std::string> values_in_environment(const FlagSyntax& flag,
                                               const Environment& environment);

// A variable that is named like ours, and that no flag reads.
struct UnknownVariable {
  std::string message;
  // Whether ignoring it could leave the server open to clients that it was to keep out.
  bool concerns_security = false;
};

std::vector<UnknownVariable> unknown_variables(const Environment& environment,
                                               const std::vector<FlagSyntax>& flags);

}  // namespace rdma
