#include "exporter/http/request_head.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace rdma {
namespace {

// The second word of the request line, as a part of `head`.
std::string_view request_target_of(std::string_view head) {
  const auto skip_to = [&](std::size_t at) { head.remove_prefix(std::min(at, head.size())); };
  skip_to(head.find_first_not_of(" \r\n"));
  skip_to(head.find_first_of(" \r\n"));
  skip_to(head.find_first_not_of(' '));
  return head.substr(0, head.find_first_of(" \r\n"));
}

}  // namespace

std::optional<std::string_view> complete_head(std::string_view received, std::size_t seen) {
  received = received.substr(0, kMaxHeadBytes);
  for (std::size_t at = seen; at < received.size(); ++at) {
    const std::string_view head = received.substr(0, at + 1);
    const auto last = static_cast<unsigned char>(head.back());
    const bool is_text = last >= ' ' || last == '\r' || last == '\n' || last == '\t';
    if (!is_text || head.ends_with("\n\n") || head.ends_with("\n\r\n")) return head;
  }
  if (received.size() == kMaxHeadBytes) return received;
  return std::nullopt;
}

std::string in_origin_form(std::string_view head) {
  std::string changed(head);
  const std::string_view target = request_target_of(head);
  const std::size_t colon = target.find("://");
  const std::string scheme = lowercase(target.substr(0, colon));
  if (colon == std::string_view::npos || (scheme != "http" && scheme != "https")) return changed;
  const std::size_t path = std::min(target.find_first_of("/?", colon + 3), target.size());
  changed.replace(static_cast<std::size_t>(target.data() - head.data()), path,
                  target.substr(path).starts_with('/') ? "" : "/");
  return changed;
}

std::string_view raw_path_of(std::string_view head) {
  const std::string_view target = request_target_of(head);
  return target.substr(0, target.find('?'));
}

}  // namespace rdma
