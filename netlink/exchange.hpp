#pragma once

#include <functional>
#include <span>

#include "host/host.hpp"
#include "netlink/attributes.hpp"
#include "netlink/request.hpp"

namespace rdma::nldev {

inline constexpr std::size_t kMaxDumpDatagrams = 100'000;
// More replies than this could overflow a socket's default receive buffer.
inline constexpr std::size_t kMaxBatch = 32;

// What a dump's visitor made of a message.
enum class Progress {
  advanced,
  none,    // the message held no entry
  enough,  // the rest of the dump is not wanted
};

// Whether the kernel ends a request or a dump with an error here.
bool reports_error(std::string_view datagram);

// In all of these, `what` names the request in errors.
Result<void> run_dump(Host& host, const Request& request, std::string_view what,
                      const std::function<Progress(const Message&)>& visit);

Result<void> run_get(Host& host, const Request& request, std::string_view what,
                     const std::function<void(const Message&)>& visit);

// Sends up to kMaxBatch requests at once. `visit` gets a request's position, and its reply or null
// where the object does not exist.
Result<void> run_batch(Host& host, std::span<Request> requests, std::string_view what,
                       const std::function<void(std::size_t, const Message*)>& visit);

}  // namespace rdma::nldev
