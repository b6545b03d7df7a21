#pragma once

#include <variant>

#include "netlink/resources.hpp"

namespace rdma::nldev {

// One attribute of an object, under the name that `show` prints.
struct Detail {
  using Value = std::variant<std::uint64_t, std::int64_t, std::string>;

  std::string name;
  Value value;
  bool is_key = false;  // a memory key (rkey or lkey), or a value that may reveal part of one
};
using Details = std::vector<Detail>;

// Decodes an object's `Resource::attributes`, id first. Skips the owner, and any attribute that is
// malformed or unknown.
Details describe(const Table& table, std::string_view attributes);

// Such as "17-20,25". The numbers are sorted.
std::string format_ranges(std::span<const std::uint32_t> numbers);

}  // namespace rdma::nldev
