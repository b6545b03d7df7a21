#include "netlink/keys.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "netlink/protocol.hpp"
#include "netlink/resources.hpp"

namespace rdma::nldev {
namespace {

using Bytes = std::span<char>;

std::size_t length_of(const nlmsghdr& header) { return header.nlmsg_len; }
std::size_t length_of(const nlattr& header) { return header.nla_len; }

// Walks netlink messages or attributes, which are framed alike. `visit` may modify the header.
template <typename Header, typename Visit>
void each_framed(Bytes rest, const Visit& visit) {
  while (rest.size() >= sizeof(Header)) {
    Header header{};
    std::memcpy(&header, rest.data(), sizeof header);
    const std::size_t length = length_of(header);
    if (length < sizeof header || length > rest.size()) {
      rest = rest.subspan(sizeof header);  // keep the bad header, so that replay fails too
      std::fill(rest.begin(), rest.end(), '\0');
      return;
    }
    visit(header, rest.subspan(sizeof header, length - sizeof header));
    std::memcpy(rest.data(), &header, sizeof header);
    rest = rest.subspan(std::min((length + 3) / 4 * 4, rest.size()));
  }
}

void blank_attributes(const Table& table, Bytes attributes, int depth) {
  each_framed<nlattr>(attributes, [&](nlattr& header, Bytes payload) {
    const auto type = static_cast<std::uint16_t>(header.nla_type & NLA_TYPE_MASK);
    const bool is_nest = type == table.table_attribute || type == table.entry_attribute;
    if (is_nest && depth < 2) return blank_attributes(table, payload, depth + 1);
    const bool is_of_memory = &table == &kMrTable || &table == &kPdTable;
    if (is_nest || is_key_attribute(type) || type == RDMA_NLDEV_ATTR_RES_IOVA ||
        (is_of_memory && type == RDMA_NLDEV_ATTR_DRIVER &&
         !says_only_odp({payload.data(), payload.size()}))) {
      header.nla_type = RDMA_NLDEV_ATTR_PAD;
      std::fill(payload.begin(), payload.end(), '\0');
    }
  });
}

}  // namespace

bool is_key_attribute(std::uint16_t type) {
  return type == RDMA_NLDEV_ATTR_RES_RKEY || type == RDMA_NLDEV_ATTR_RES_LKEY ||
         type == RDMA_NLDEV_ATTR_RES_LOCAL_DMA_LKEY ||
         type == RDMA_NLDEV_ATTR_RES_UNSAFE_GLOBAL_RKEY;
}

void blank_keys(std::string_view request, std::string& datagram) {
  nlmsghdr asked{};
  request.copy(reinterpret_cast<char*>(&asked), sizeof asked);
  for (const Table* table : kTables) {
    if (RDMA_NL_GET_OP(asked.nlmsg_type) != table->command) continue;
    each_framed<nlmsghdr>(datagram, [&](const nlmsghdr& header, Bytes payload) {
      if (header.nlmsg_type >= NLMSG_MIN_TYPE) blank_attributes(*table, payload, 0);
    });
  }
}

}  // namespace rdma::nldev
