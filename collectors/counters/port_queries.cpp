#include "collectors/counters/port_queries.hpp"

#include <linux/netlink.h>

#include "netlink/protocol.hpp"

namespace rdma {
namespace {

bool is_port_query(std::string_view request) {
  nlmsghdr header{};
  request.copy(reinterpret_cast<char*>(&header), sizeof header);
  return header.nlmsg_type == RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_PORT_GET);
}

}  // namespace

class PortQueries::SharingHost : public ForwardingHost {
 public:
  SharingHost(std::shared_ptr<Host> inner, PortQueries& queries)
      : ForwardingHost(std::move(inner)), queries_(queries) {}

  Result<void> exchange(std::string_view request, const DatagramReader& reader) override {
    if (!is_port_query(request)) return inner().exchange(request, reader);
    Reply& reply = queries_.reply_to(request);
    const std::lock_guard lock(reply.mutex);
    if (!reply.outcome) {
      reply.datagrams.clear();
      reply.outcome = inner().exchange(request, [&](std::string_view datagram) {
        reply.datagrams.emplace_back(datagram);
        return reader(datagram);
      });
      return *reply.outcome;
    }
    for (const std::string& datagram : reply.datagrams) {
      if (reader(datagram) != Flow::more) break;
    }
    return *reply.outcome;
  }

 private:
  PortQueries& queries_;
};

std::shared_ptr<Host> PortQueries::sharing(std::shared_ptr<Host> host) {
  return std::make_shared<SharingHost>(std::move(host), *this);
}

PortQueries::Reply& PortQueries::reply_to(std::string_view request) {
  const std::lock_guard lock(mutex_);
  return replies_[std::string(request)];
}

}  // namespace rdma
