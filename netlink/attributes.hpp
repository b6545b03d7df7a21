#pragma once

#include <libmnl/libmnl.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "base/error.hpp"

namespace rdma::nldev {

// One netlink attribute. Reading it as the wrong type marks its whole message as malformed.
class Attribute {
 public:
  Attribute(std::uint16_t type, std::string_view payload, bool& intact)
      : type_(type), payload_(payload), intact_(&intact) {}

  std::uint16_t type() const { return type_; }
  std::string_view bytes() const { return payload_; }
  std::uint8_t u8() const { return number<std::uint8_t>(); }
  std::uint32_t u32() const { return number<std::uint32_t>(); }
  std::uint64_t u64() const { return number<std::uint64_t>(); }

  std::string_view text() const {
    const std::size_t end = payload_.find('\0');
    require(end != std::string_view::npos);
    return payload_.substr(0, end);
  }

  void require(bool condition) const {
    if (!condition) *intact_ = false;
  }

  // Visits the attributes nested in this one, and stops once the message is found malformed.
  template <typename Visit>
  void each(const Visit& visit) const {
    std::string_view rest = payload_;
    while (*intact_ && !rest.empty()) {
      const auto* const header = reinterpret_cast<const nlattr*>(rest.data());
      require(mnl_attr_ok(header, static_cast<int>(rest.size())));
      if (!*intact_) return;
      visit(Attribute(static_cast<std::uint16_t>(header->nla_type & NLA_TYPE_MASK),
                      rest.substr(sizeof(nlattr), header->nla_len - sizeof(nlattr)), *intact_));
      rest.remove_prefix(std::min<std::size_t>((header->nla_len + 3U) & ~3U, rest.size()));
    }
  }

  template <typename Visit>
  void each(std::uint16_t type, const Visit& visit) const {
    each([&](const Attribute& child) {
      if (child.type() == type) visit(child);
    });
  }

  bool intact() const { return *intact_; }

 private:
  template <typename Number>
  Number number() const {
    Number value{};
    require(payload_.size() == sizeof value);
    if (payload_.size() == sizeof value) std::memcpy(&value, payload_.data(), sizeof value);
    return value;
  }

  std::uint16_t type_;
  std::string_view payload_;
  bool* intact_;
};

// A message's payload is a sequence of attributes, like that of a nested attribute.
using Message = Attribute;

}  // namespace rdma::nldev
