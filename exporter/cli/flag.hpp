#pragma once

#include "exporter/cli/command_line.hpp"
#include "exporter/cli/options.hpp"

// A flag, and the setters that parse its value and store it in Options.
namespace rdma {

using Setter = std::function<Result<void>(const std::string&)>;

struct Flag {
  FlagSyntax syntax;
  std::string fallback;
  Setter set;
  // Templates write --flag= for an unset variable. Where that is safe, it counts as not given.
  bool may_be_empty = false;
};

template <typename Parse, typename Use>
Setter parsed(Parse parse, Use use) {
  return [=](const std::string& text) -> Result<void> {
    auto value = parse(text);
    if (!value) return fail(value.error());
    use(std::move(*value));
    return {};
  };
}

template <typename Parse, typename Value>
Setter into(Value& target, Parse parse) {
  return parsed(parse, [&target](Value value) { target = std::move(value); });
}

template <typename Parse, typename Value>
Setter extending(std::vector<Value>& target, Parse parse) {
  return parsed(parse, [&target](const std::vector<Value>& more) {
    target.insert(target.end(), more.begin(), more.end());
  });
}

// The flags that every command takes. They say what to read and how to serve it.
std::vector<Flag> common_flags(Options& options);
std::vector<Flag> finding_flags(JudgeSettings& settings);
std::vector<Flag> flags_of_commands(Options& options);

}  // namespace rdma
