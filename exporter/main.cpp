#include <malloc.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"

namespace {

std::optional<std::string> environment_variable(const std::string& name) {
  const char* const value = ::secure_getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

int run(std::vector<std::string> arguments) {
  auto options = rdma::parse_options(std::move(arguments), environment_variable);
  if (!options) rdma::quit_with_error(rdma::kExitUsage, options.error().message + " (see --help)");
  options->scraper.build = {EXPORTER_VERSION, EXPORTER_REVISION};
  switch (options->command) {
    case rdma::Command::serve:
      rdma::serve(std::move(*options));
    case rdma::Command::print:
      rdma::print(std::move(*options));
    case rdma::Command::show:
      rdma::show(std::move(*options));
    case rdma::Command::top:
      rdma::top(std::move(*options));
    case rdma::Command::check:
      rdma::check(std::move(*options));
    case rdma::Command::doctor:
      rdma::doctor(std::move(*options));
    case rdma::Command::capture:
      rdma::capture(std::move(*options));
    case rdma::Command::help:
      return std::fputs(options->help.c_str(), stdout) < 0 ? rdma::kExitFailure : 0;
    case rdma::Command::version:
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
