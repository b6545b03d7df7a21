#include "host/netlink_batch.hpp"

#include <linux/netlink.h>

#include <algorithm>
#include <cstring>

namespace rdma {
namespace {

nlmsghdr header_of(std::string_view bytes) {
  nlmsghdr header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  return header;
}

}  // namespace

LoneRequest take_lone_request(std::string_view& batch) {
  const nlmsghdr header = header_of(batch);
  const std::string_view one =
      batch.substr(0, std::max<std::size_t>(header.nlmsg_len, sizeof header));
  batch.remove_prefix(one.size());
  return {with_sequence_shifted(one, -header.nlmsg_seq), header.nlmsg_seq};
}

std::string with_sequence_shifted(std::string_view message, std::uint32_t shift) {
  std::string shifted(message);
  nlmsghdr header = header_of(message);
  header.nlmsg_seq += shift;
  std::memcpy(shifted.data(), &header, std::min(sizeof header, shifted.size()));
  return shifted;
}

}  // namespace rdma
