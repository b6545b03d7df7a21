#include "collectors/processes/proc_text.hpp"

#include "base/strings.hpp"

namespace rdma {

std::optional<ProcStat> parse_proc_stat(std::string_view text) {
  // The comm is raw, and may itself hold brackets, spaces and newlines.
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(')');
  if (close == std::string_view::npos || open > close) return std::nullopt;
  const auto fields = split(text.substr(close + 1), ' ');
  // Numbered as in proc(5), where the comm is field 2.
  const auto field = [&](std::size_t number) {
    return number - 3 < fields.size() ? parse_number(fields[number - 3]) : std::nullopt;
  };
  const auto user = field(14);
  const auto system = field(15);
  const auto start = field(22);
  if (!user || !system || !start) return std::nullopt;
  return ProcStat{std::string(text.substr(open + 1, close - open - 1)), *user + *system, *start,
                  fields[0][0]};
}

std::optional<std::string_view> labelled_line(std::string_view text, std::string_view label) {
  for (std::size_t at = text.find(label); at != std::string_view::npos;
       at = text.find(label, at + 1)) {
    if (at > 0 && text[at - 1] != '\n') continue;
    const std::string_view rest = text.substr(at + label.size());
    return trim(rest.substr(0, rest.find('\n')));
  }
  return std::nullopt;
}

std::optional<std::uint64_t> labelled_number(std::string_view text, std::string_view label,
                                             int base) {
  const auto line = labelled_line(text, label);
  if (!line) return std::nullopt;
  return parse_number<std::uint64_t>(line->substr(0, line->find_first_of(" \t")), base);
}

}  // namespace rdma
