#pragma once

#include <string>
#include <string_view>
#include <tl/expected.hpp>

namespace rdma {

enum class Reason { unsupported, denied, vanished, malformed, timed_out, limit, failed };

std::string_view name_of(Reason reason);

struct Error {
  Reason reason = Reason::failed;
  // Holds nothing that changes from one scrape to the next, so that a repeat can be recognised.
  std::string message;
  int code = 0;  // errno, where there was one
};

template <typename Value>
using Result = tl::expected<Value, Error>;
using Failure = tl::unexpected<Error>;

Failure fail(Reason reason, std::string message);
Failure fail_with_errno(int code, std::string_view action);
// Whether the exporter itself has run out of descriptors or memory.
bool is_shortage(const Error& error);
inline Failure fail(Error error) { return Failure(std::move(error)); }

}  // namespace rdma
