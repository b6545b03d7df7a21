#pragma once

#include "exporter/cli/environment.hpp"
#include "exporter/http/listener.hpp"
#include "exporter/scrape/scraper.hpp"
#include "exporter/views/selection.hpp"
#include "exporter/views/top/columns.hpp"
#include "exporter/views/verdict.hpp"
#include "host/live_host.hpp"

namespace rdma {

enum class Command { serve, print, show, top, check, explain, doctor, capture, help, version };

struct Options {
  Command command = Command::serve;
  std::string help;
  std::vector<ListenAddress> listen_addresses;
  std::string metrics_path;
  std::string web_config_file;
  std::size_t max_requests = 0;  // 0 for no limit
  Roots roots;
  std::string replay;
  bool traces = false;
  std::string state_directory;  // empty for none
  ScraperConfig scraper;
  LogLevel log_level = LogLevel::info;
  LogFormat log_format = LogFormat::logfmt;
  std::set<std::string> given_flags;  // on the command line or in the environment
  bool prefers_state = false;  // the command line has --state.directory and no listen address
  std::vector<std::string> empty_flags;  // given as --flag=, and treated as not given
  std::vector<std::string> warnings;

  // These apply to some commands only.
  std::string output;  // empty for standard output
  std::string kind;    // empty for the overview
  Selection selection;
  Expectations expectations;
  bool json = false;
  bool keys = false;
  bool symbols = false;
  bool watch = false;
  std::optional<std::size_t> top;
  std::optional<std::size_t> count;
  std::optional<Duration> interval;
  std::optional<Duration> since;
  std::vector<topview::Order> orders;
};

// The man page and the shell completion are generated from this too.
Syntax program_syntax();

// An error describes the wrong usage in one line.
Result<Options> parse_options(std::vector<std::string> arguments, const Environment& environment);

}  // namespace rdma
