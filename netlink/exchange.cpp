#include "netlink/exchange.hpp"

#include <cerrno>

#include "netlink/protocol.hpp"

namespace rdma::nldev {
namespace {

// An entry too large for a datagram makes the kernel send empty tables for ever. One is normal.
constexpr int kMaxEmptyMessages = 3;

struct Frame {
  std::uint16_t type;
  std::uint32_t sequence;
  std::string_view payload;

  bool is_data() const { return RDMA_NL_GET_CLIENT(type) == RDMA_NL_NLDEV; }
};

using FrameVisitor = std::function<Result<Flow>(const Frame&)>;

Failure malformed(std::string_view what, std::string_view fault) {
  return fail(Reason::malformed, std::string(what) + ": " + std::string(fault));
}

Result<Flow> visit_frames(std::string_view datagram, std::string_view what,
                          const FrameVisitor& visit) {
  do {
    const auto* const header = reinterpret_cast<const nlmsghdr*>(datagram.data());
    // mnl_nlmsg_ok() compares the length as a signed number, and so passes a huge one.
    if (!mnl_nlmsg_ok(header, static_cast<int>(datagram.size())) ||
        header->nlmsg_len > datagram.size()) {
      return malformed(what, "truncated message");
    }
    auto flow = visit({header->nlmsg_type, header->nlmsg_seq,
                       datagram.substr(sizeof *header, header->nlmsg_len - sizeof *header)});
    if (!flow || *flow != Flow::more) return flow;
    datagram.remove_prefix(std::min<std::size_t>((header->nlmsg_len + 3U) & ~3U, datagram.size()));
  } while (!datagram.empty());
  return Flow::more;
}

// `finished` is set by a visitor that fails on the exchange's last message.
Result<void> run_exchange(Host& host, std::string_view request, std::string_view what,
                          const FrameVisitor& visit, const bool& finished) {
  Result<Flow> flow = Flow::more;
  std::size_t datagrams = 0;
  auto sent = host.exchange(request, [&](std::string_view datagram) {
    if (++datagrams > kMaxDumpDatagrams) {
      flow = fail(Reason::limit, std::string(what) + ": more than " +
                                     std::to_string(kMaxDumpDatagrams) + " datagrams");
    } else {
      flow = visit_frames(datagram, what, visit);
    }
    if (flow) return *flow;
    return finished ? Flow::done : Flow::abandon;
  });
  if (!flow) return fail(flow.error());
  return sent;
}

// The errno in an NLMSG_ERROR or NLMSG_DONE message.
Result<int> status_of(const Frame& frame, std::string_view what) {
  int status = 0;
  if (frame.payload.size() < sizeof status) return malformed(what, "truncated status");
  std::memcpy(&status, frame.payload.data(), sizeof status);
  if (status < -4095) return malformed(what, "impossible status");
  // Some kernels leave the last datagram's length in NLMSG_DONE.
  return status < 0 ? -status : 0;
}

template <typename Visit>
Result<void> decode(const Frame& frame, std::string_view what, const Visit& visit) {
  bool intact = true;
  visit(Message(0, frame.payload, intact));
  if (!intact) return malformed(what, "malformed or missing attribute");
  return {};
}

// The answer to a single request. Gives the errno of a refusal, else 0.
template <typename Visit>
Result<int> decode_reply(const Frame& frame, std::string_view what, const Visit& visit) {
  if (frame.is_data()) return decode(frame, what, visit).map([] { return 0; });
  if (frame.type != NLMSG_ERROR) return malformed(what, "unexpected message type");
  auto code = status_of(frame, what);
  if (code && *code == 0) return malformed(what, "acknowledgement without a reply");
  return code;
}

Result<Flow> end_of_dump(const Frame& frame, std::string_view what) {
  const auto code = status_of(frame, what);
  if (!code) return fail(code.error());
  if (*code == 0 && frame.type == NLMSG_ERROR) return malformed(what, "ended without NLMSG_DONE");
  if (*code == 0) return Flow::done;
  // A dump's own failures come in NLMSG_DONE, so this is a command that the kernel lacks.
  if (*code == EINVAL && frame.type == NLMSG_ERROR) {
    return fail(Reason::unsupported, std::string(what) + ": not known to this kernel");
  }
  return fail_with_errno(*code, what);
}

}  // namespace

bool reports_error(std::string_view datagram) {
  return visit_frames(datagram, "", [](const Frame& frame) -> Result<Flow> {
           const bool is_end = frame.type == NLMSG_DONE || frame.type == NLMSG_ERROR;
           return is_end && status_of(frame, "").value_or(0) != 0 ? Flow::done : Flow::more;
         }) == Flow::done;
}

Result<void> run_dump(Host& host, const Request& request, std::string_view what,
                      const std::function<Progress(const Message&)>& visit) {
  int empty_messages = 0;
  bool finished = false;
  const FrameVisitor on_frame = [&](const Frame& frame) -> Result<Flow> {
    finished = frame.type == NLMSG_DONE || frame.type == NLMSG_ERROR;
    if (finished) return end_of_dump(frame, what);
    if (frame.type == NLMSG_NOOP) return Flow::more;
    if (!frame.is_data()) return malformed(what, "unexpected message type");
    Progress progress = Progress::none;
    const auto decoded = decode(frame, what, [&](const Message& body) { progress = visit(body); });
    if (!decoded) return fail(decoded.error());
    empty_messages = progress == Progress::none ? empty_messages + 1 : 0;
    if (empty_messages > kMaxEmptyMessages) return malformed(what, "makes no progress");
    return progress == Progress::enough ? Flow::abandon : Flow::more;
  };
  return run_exchange(host, request.bytes(), what, on_frame, finished);
}

Result<void> run_get(Host& host, const Request& request, std::string_view what,
                     const std::function<void(const Message&)>& visit) {
  bool finished = false;
  const FrameVisitor on_frame = [&](const Frame& frame) -> Result<Flow> {
    const auto code = decode_reply(frame, what, visit);
    if (!code) return fail(code.error());
    finished = true;
    if (*code != 0) return fail_with_errno(*code, what);
    return Flow::done;
  };
  return run_exchange(host, request.bytes(), what, on_frame, finished);
}

Result<void> run_batch(Host& host, std::span<Request> requests, std::string_view what,
                       const std::function<void(std::size_t, const Message*)>& visit) {
  if (requests.empty()) return {};
  std::string bytes;
  bytes.reserve(requests.size() * sizeof(Request));
  std::uint32_t sequence = 0;
  for (Request& request : requests) bytes.append(request.numbered(sequence++).bytes());

  std::size_t answered = 0;
  const FrameVisitor on_frame = [&](const Frame& frame) -> Result<Flow> {
    if (frame.sequence != answered) return malformed(what, "replies out of order");
    const auto code = decode_reply(frame, what, [&](const Message& m) { visit(answered, &m); });
    if (!code) return fail(code.error());
    // EAGAIN means that the object is on another port.
    if (*code == ENOENT) visit(answered, nullptr);
    if (*code != 0 && *code != ENOENT && *code != EAGAIN) return fail_with_errno(*code, what);
    return ++answered == requests.size() ? Flow::done : Flow::more;
  };
  return run_exchange(host, bytes, what, on_frame, false);
}

}  // namespace rdma::nldev
