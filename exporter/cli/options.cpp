#include "exporter/cli/options.hpp"

#include <fmt/format.h>

#include "base/strings.hpp"
#include "exporter/cli/flag.hpp"

namespace rdma {
namespace {

// The order is that of the enum Command, without its first value, serve.
std::vector<CommandSyntax> command_syntax() {
  const std::vector<std::string> kinds = kinds_of_objects();
  return {{"print", "Print one complete scrape"},
          {"show",
           "Show each device's use and top holders, or findings, leaks, failed calls, connections "
           "or objects",
           "KIND", fmt::format("{}", fmt::join(kinds, ", ")), kinds},
          {"top", "Watch each port's traffic and errors, and each workload's objects"},
          {"check",
           "Check the host for a job's epilog or a health check: exit 0 OK, 1 failed, 3 unknown"},
          {"explain",
           "Tell what happened to a job, a pod, a process or a device, also after it has gone"},
          {"doctor", "Say what this host lets the exporter see, and how to fix the rest"},
          {"capture", "Record the host's raw answers, for --replay", "FILE", "The file to write"}};
}

std::vector<Flag> all_flags(Options& options) {
  std::vector<Flag> flags = common_flags(options);
  for (Flag& flag : flags_of_commands(options)) flags.push_back(std::move(flag));
  return flags;
}

// Turns collector.NAME into no-collector.NAME, and back.
std::string opposite_of(const std::string& flag) {
  return flag.starts_with("no-") ? flag.substr(3) : "no-" + flag;
}

// The command line wins over the environment, which wins over the default.
Result<void> apply_flag(const Flag& flag, const CommandLine& line, const Environment& environment,
                        std::set<std::string>& given_flags) {
  const std::string& name = flag.syntax.name;
  std::string source = "--" + name;
  std::vector<std::string> values;
  const bool has_opposite = line.values.contains(opposite_of(name));
  if (const auto given = line.values.find(name); given != line.values.end()) {
    values = given->second;
    if (has_opposite)
      return fail(Reason::malformed, source + " contradicts --" + opposite_of(name));
    if (values.size() > 1 && !flag.syntax.is_repeatable) {
      return fail(Reason::malformed, source + " is given more than once");
    }
  } else if (!has_opposite) {
    values = values_in_environment(flag.syntax, environment);
    if (!values.empty()) source = variable_of(name);
  }
  if (!values.empty()) given_flags.insert(name);
  if (values.empty() && !flag.fallback.empty()) values.push_back(flag.fallback);
  for (const std::string& value : values) {
    if (const auto set = flag.set(value); !set) {
      return fail(Reason::malformed, source.append(" '" + value + "': " + set.error().message));
    }
  }
  return {};
}

// Returns whether the flag had only empty values. Its variable then still applies, so an empty
// --web.config.file= cannot turn off a web config that the environment names.
bool drop_empty_values(const Flag& flag, CommandLine& line) {
  const auto given = line.values.find(flag.syntax.name);
  if (!flag.may_be_empty || given == line.values.end()) return false;
  std::erase(given->second, "");
  if (!given->second.empty()) return false;
  line.values.erase(given);
  return true;
}

Result<void> check_variables(const Environment& environment, const Syntax& syntax,
                             Options& options) {
  for (UnknownVariable& unknown : unknown_variables(environment, syntax.flags)) {
    if (unknown.concerns_security && options.command == Command::serve) {
      return fail(Reason::malformed,
                  unknown.message + ". It may be meant to keep clients out, so nothing is served");
    }
    options.warnings.push_back(std::move(unknown.message));
  }
  return {};
}

Result<void> take_operand(const CommandLine& line, Options& options) {
  const std::string operand = line.operands.empty() ? "" : line.operands.front();
  if (options.command == Command::capture) {
    if (operand.empty()) return fail(Reason::malformed, "capture needs the FILE to write");
    options.output = operand;
  }
  if (options.command != Command::show) return {};
  const std::vector<std::string> kinds = kinds_of_objects();
  options.kind = lowercase(operand);
  if (!line.operands.empty() && std::count(kinds.begin(), kinds.end(), options.kind) == 0) {
    return fail(Reason::malformed, fmt::format("'{}' is not a kind of object; the kinds are {}",
                                               operand, fmt::join(kinds, ", ")));
  }
  if (!options.watch && (options.count || options.interval)) {
    return fail(Reason::malformed, "show takes --count and --interval only with --watch");
  }
  if (options.top && !operand.empty() && options.kind != kLeaksKind &&
      options.kind != kFailuresKind && options.kind != kFindingsKind) {
    return fail(Reason::malformed,
                "show takes --top only for the overview, findings, leaks and failures");
  }
  return options.selection.check_fits(options.kind);
}

}  // namespace

Syntax program_syntax() {
  Syntax syntax{"Serves Prometheus metrics of RDMA resources, by device and process.",
                "Each flag also reads RDMA_EXPORTER_<FLAG> from the environment, such as\n"
                "RDMA_EXPORTER_OWNERS_MAX for --owners.max. Exit status: 0 success, 1 failure, 2 "
                "wrong usage.",
                command_syntax(),
                {{"version", "", "Print the version and exit"}},
                {{"", "Serve metrics and the page, on port 10879"},
                 {"show findings", "What is wrong with this host, and the fix"},
                 {"show", "Who is using up which adapter"},
                 {"show leaks", "Who leaks, and the time left"},
                 {"explain --job 4242", "Why did that job die?"},
                 {"check --job 4242", "Does that job still hold anything?"}}};
  Options unused;
  for (const Flag& flag : all_flags(unused)) {
    syntax.flags.push_back(flag.syntax);
    if (!flag.fallback.empty()) syntax.flags.back().help += " (default " + flag.fallback + ")";
  }
  return syntax;
}

Result<Options> parse_options(std::vector<std::string> arguments, const Environment& environment) {
  Options options;
  const Syntax syntax = program_syntax();
  auto line = read_command_line(std::move(arguments), syntax);
  if (!line) return fail(line.error());
  options.help = line->help;
  if (!line->help.empty() || line->values.contains("version")) {
    options.command = line->help.empty() ? Command::version : Command::help;
    return options;
  }
  for (std::size_t at = 0; at < syntax.commands.size(); ++at) {
    if (syntax.commands[at].name == line->command) options.command = static_cast<Command>(at + 1);
  }
  for (const Flag& flag : all_flags(options)) {
    if (!flag.syntax.applies_to(line->command)) continue;
    if (drop_empty_values(flag, *line)) options.empty_flags.push_back(flag.syntax.name);
    if (const auto applied = apply_flag(flag, *line, environment, options.given_flags); !applied) {
      return fail(applied.error());
    }
  }
  options.prefers_state =
      line->values.contains("state.directory") && !line->values.contains("web.listen-address");
  if (!options.given_flags.contains("state.directory") &&
      environment.contains("RUNTIME_DIRECTORY")) {
    // systemd separates a unit's directories with colons.
    const std::string& directories = environment.at("RUNTIME_DIRECTORY");
    options.state_directory = directories.substr(0, directories.find(':'));
  }
  if (const auto known = check_variables(environment, syntax, options); !known)
    return fail(known.error());
  if (const auto taken = take_operand(*line, options); !taken) return fail(taken.error());
  return options;
}

}  // namespace rdma
