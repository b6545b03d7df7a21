#include "exporter/cli/command_line.hpp"

#include <fmt/format.h>

// CLI11 is slow to compile, so only this file includes it.
#include <CLI/CLI.hpp>

#include "base/strings.hpp"

namespace rdma {
namespace {

CLI::Option* declare_flag(CLI::App& scope, const FlagSyntax& flag) {
  if (flag.value_name.empty()) return scope.add_flag("--" + flag.name, flag.help);
  return scope.add_option("--" + flag.name, flag.help)
      ->type_name(flag.value_name)
      ->expected(flag.bare_value.empty() ? 1 : 0, 1)
      ->default_str(flag.bare_value)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

// Empty unless the flag switches one collector on.
std::string collector_of(const FlagSyntax& flag) {
  const std::string name(after(flag.name, "collector.").value_or(""));
  return name.find_first_of(".-") == std::string::npos ? name : "";
}

// CLI11 would put the commands after all the flags.
std::string main_help(const CLI::App& app, const Syntax& syntax) {
  const CLI::Formatter& usual = dynamic_cast<const CLI::Formatter&>(*app.get_formatter());
  std::string help = syntax.summary +
                     "\n\nUsage: rdma-resource-exporter [COMMAND] [FLAG...]\n\nCommands, each with "
                     "its own --help:\n";
  for (const CommandSyntax& command : syntax.commands) {
    help += fmt::format("  {:14}{}\n", command.name + " " + command.operand, command.help);
  }
  help += "\nExamples:\n";
  for (const auto& [arguments, purpose] : syntax.examples)
    help += fmt::format("  rdma-resource-exporter {:20}{}\n", arguments, purpose);
  std::vector<std::string> collectors;
  for (const FlagSyntax& flag : syntax.flags) {
    if (const std::string name = collector_of(flag); !name.empty()) collectors.push_back(name);
  }
  return fmt::format("{}{}  {:38}Switch a collector; all are on. The names are\n    {}\n\n{}\n",
                     help, usual.make_groups(&app, CLI::AppFormatMode::Normal),
                     "--[no-]collector.NAME", fmt::join(collectors, " "), syntax.footer);
}

std::string choices_for(const std::string& command, const Syntax& syntax) {
  std::vector<std::string> choices;
  if (command.empty()) {
    for (const CommandSyntax& one : syntax.commands) choices.push_back(one.name);
    return fmt::format("; the commands are {}", fmt::join(choices, ", "));
  }
  for (const FlagSyntax& flag : syntax.flags) {
    if (!flag.commands.empty() && flag.applies_to(command)) choices.push_back("--" + flag.name);
  }
  return fmt::format("; {} takes {}", command, fmt::join(choices, ", "));
}

// If a script's variable was empty, CLI11 would take the next flag as the missing value.
Result<void> keep_values_apart(std::vector<std::string>& arguments, const Syntax& syntax) {
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    for (const FlagSyntax& flag : syntax.flags) {
      if (flag.value_name.empty()) continue;
      const std::string name = "--" + flag.name;
      if (*word == name + "=") {
        *word = name;
        word = arguments.insert(word + 1, "");
      } else if (*word == name && flag.bare_value.empty() && word + 1 != arguments.end() &&
                 word[1].starts_with("--")) {
        return fail(Reason::malformed, name + " needs a value");
      }
    }
  }
  return {};
}

std::string chosen_command(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return chosen.empty() ? "" : chosen.front()->get_name();
}

}  // namespace

Result<CommandLine> read_command_line(std::vector<std::string> arguments, const Syntax& syntax) {
  if (const auto kept = keep_values_apart(arguments, syntax); !kept) return fail(kept.error());
  CommandLine line;
  CLI::App app(syntax.summary, "rdma-resource-exporter");
  app.footer(syntax.footer);
  app.get_formatter()->column_width(40);
  app.fallthrough();
  app.require_subcommand(0, 1);
  for (const CommandSyntax& command : syntax.commands) {
    CLI::App& scope = *app.add_subcommand(command.name, command.help);
    if (command.operand.empty()) continue;
    scope
        .add_option_function<std::string>(
            command.operand, [&](const std::string& word) { line.operands = {word}; },
            command.operand_help)
        ->type_name("");
  }
  std::vector<std::pair<const FlagSyntax*, const CLI::Option*>> declared;
  for (const FlagSyntax& flag : syntax.flags) {
    CLI::Option* const everywhere = declare_flag(app, flag);
    declared.emplace_back(&flag, everywhere);
    if (!collector_of(flag).empty() || flag.name.starts_with("no-collector."))
      everywhere->group("");
    for (const std::string& command : flag.commands) {
      everywhere->group("");  // shown in the help of its commands only
      declared.emplace_back(&flag, declare_flag(*app.get_subcommand(command), flag));
    }
  }

  try {
    std::reverse(arguments.begin(), arguments.end());
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    line.help = chosen_command(app).empty() ? main_help(app, syntax) : app.help();
    return line;
  } catch (const CLI::ExtrasError& error) {
    return fail(Reason::malformed, error.what() + choices_for(chosen_command(app), syntax));
  } catch (const CLI::ParseError& error) {
    return fail(Reason::malformed, error.what());
  }
  line.command = chosen_command(app);
  for (const auto& [flag, option] : declared) {
    if (option->count() > 0 && !flag->applies_to(line.command)) {
      return fail(Reason::malformed,
                  fmt::format("--{} is only for: {}", flag->name, fmt::join(flag->commands, ", ")));
    }
    for (const std::string& value : option->results()) {
      line.values[flag->name].push_back(value.empty() ? flag->bare_value : value);
    }
  }
  return line;
}

}  // namespace rdma
