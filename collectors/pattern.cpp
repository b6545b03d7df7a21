#include "collectors/pattern.hpp"

#include <re2/re2.h>

#include <memory>

namespace rdma {
namespace {

Result<std::shared_ptr<const RE2>> compile(const std::string& pattern) {
  auto compiled = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (compiled->ok()) return compiled;
  return fail(Reason::malformed, "not a regular expression: " + compiled->error());
}

}  // namespace

Result<NameFilter> compile_pattern(const std::string& pattern) {
  const auto compiled = compile(pattern);
  if (!compiled) return fail(compiled.error());
  return [expression = *compiled](std::string_view name) {
    return RE2::FullMatch(re2::StringPiece(name.data(), name.size()), *expression);
  };
}

Result<TextFinder> compile_finder(const std::string& pattern) {
  const auto compiled = compile(pattern);
  if (!compiled) return fail(compiled.error());
  if ((*compiled)->NumberOfCapturingGroups() == 0) {
    return fail(Reason::malformed, "it has no group; put parentheses around the part to take");
  }
  return [expression = *compiled](std::string_view text) {
    std::string found;
    RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), *expression, &found);
    return found;
  };
}

}  // namespace rdma
