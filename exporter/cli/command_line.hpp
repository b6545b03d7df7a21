#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace rdma {

struct FlagSyntax {
  std::string name;
  std::string value_name;  // empty for a switch
  std::string help;
  bool is_repeatable = false;
  std::vector<std::string> commands;  // empty for a flag of all commands
  std::string bare_value;             // the value that an optional one defaults to

  bool applies_to(const std::string& command) const {
    return commands.empty() || std::count(commands.begin(), commands.end(), command) > 0;
  }
};

struct CommandSyntax {
  std::string name;
  std::string help;
  std::string operand;  // empty if the command takes none
  std::string operand_help;
  std::vector<std::string> operand_choices;  // empty for a file
};

struct Syntax {
  std::string summary;
  std::string footer;
  std::vector<CommandSyntax> commands;
  std::vector<FlagSyntax> flags;
  std::vector<std::pair<std::string, std::string>> examples;  // arguments, and what they do
};

// The words of a command line, grouped by flag. The values are not parsed yet.
struct CommandLine {
  std::string command;
  std::vector<std::string> operands;                       // at most one
  std::map<std::string, std::vector<std::string>> values;  // by flag; a bare switch gives "true"
  std::string help;                                        // set if it was asked for
};

// Any flag may stand before or after the command that it belongs to.
Result<CommandLine> read_command_line(std::vector<std::string> arguments, const Syntax& syntax);

}  // namespace rdma
