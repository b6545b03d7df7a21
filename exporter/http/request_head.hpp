#pragma once

#include <optional>
#include <string>
#include <string_view>

// The little that must be known of a request before civetweb parses it.
namespace rdma {

constexpr std::size_t kMaxHeadBytes = 8192;

// The request line and the headers, or nothing while they are incomplete. What can never become a
// head is given at once, for civetweb to refuse. The first `seen` bytes are known to be incomplete.
std::optional<std::string_view> complete_head(std::string_view received, std::size_t seen = 0);

// Turns `GET http://host/path` into `GET /path`. civetweb would take the former for a proxy's work.
std::string in_origin_form(std::string_view head);

// Neither decoded nor normalised.
std::string_view raw_path_of(std::string_view head);

}  // namespace rdma
