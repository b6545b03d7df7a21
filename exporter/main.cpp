#include <malloc.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/detach.hpp"

namespace {

rdma::Environment own_environment() {
  rdma::Environment variables;
  for (char** entry = environ; *entry != nullptr && ::getauxval(AT_SECURE) == 0; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

int run(std::vector<std::string> arguments) {
  using enum rdma::Command;
  auto options = rdma::parse_options(std::move(arguments), own_environment());
  if (!options) rdma::quit_with_error(rdma::kExitUsage, options.error().message + " (see --help)");
  options->scraper.build = {EXPORTER_VERSION, EXPORTER_REVISION};
  const rdma::Command command = options->command;
  if (command != serve) std::ranges::for_each(options->warnings, rdma::complain);
  // `capture`, and `top` on a screen, run until they get a signal, which must reach them directly.
  const bool answers_once = command == print || command == show || command == check ||
                            command == explain || command == doctor ||
                            (command == top && ::isatty(STDOUT_FILENO) == 0);
  if (answers_once && options->replay.empty()) rdma::continue_in_child();
  switch (command) {
    case serve:
      rdma::serve(std::move(*options));
    case print:
      rdma::print(std::move(*options));
    case show:
      rdma::show(std::move(*options));
    case top:
      rdma::top(std::move(*options));
    case check:
      rdma::check(std::move(*options));
    case explain:
      rdma::explain(std::move(*options));
    case doctor:
      rdma::doctor(std::move(*options));
    case capture:
      rdma::capture(std::move(*options));
    case help:
      return std::fputs(options->help.c_str(), stdout) < 0 ? rdma::kExitFailure : 0;
    case version:
      break;
  }
  const std::string_view revision = EXPORTER_REVISION;
  std::printf("rdma-resource-exporter %s%s%s\n", EXPORTER_VERSION,
              revision.empty() ? "" : ", revision ", EXPORTER_REVISION);
  return 0;
}

}  // namespace

int main(int count, char** arguments) {
  // glibc would otherwise give many of the mostly idle threads a heap each, and keep them all.
  mallopt(M_ARENA_MAX, 2);  // NOLINT(concurrency-mt-unsafe): no other thread exists yet
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  try {
    return run({arguments + std::min(count, 1), arguments + count});
  } catch (const std::bad_alloc&) {
    rdma::quit_for_lack_of_memory();
  } catch (const std::system_error& error) {
    const bool is_of_thread = error.code() == std::errc::resource_unavailable_try_again;
    rdma::quit_with_error(rdma::kExitFailure,
                          is_of_thread ? "cannot start a thread; raise the limit on memory "
                                         "(ulimit -v) or on processes (ulimit -u)"
                                       : error.what());
  } catch (const std::exception& error) {
    rdma::quit_with_error(rdma::kExitFailure, error.what());
  }
}
