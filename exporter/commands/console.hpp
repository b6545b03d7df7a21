#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>

#include "exporter/formats/terminal.hpp"
#include "host/host.hpp"

// The process's output, signals and end.
namespace rdma {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

[[noreturn]] void quit(int status);
// Says why in one line.
[[noreturn]] void quit_with_error(int status, std::string_view message);
// The same, without allocating anything.
[[noreturn]] void quit_for_lack_of_memory();
// One line on standard error.
void complain(std::string_view message);

Terminal terminal_of_output();
// False if the reader has gone. Any other failure ends the process.
bool write_output(std::string_view text);

// Blocks these signals so that wait() receives them. Must be made before any thread starts.
class Signals {
 public:
  Signals(std::initializer_list<int> numbers);

  // Absent if none came in time.
  std::optional<int> wait(Duration at_most) const;

 private:
  sigset_t set_{};
};

}  // namespace rdma
