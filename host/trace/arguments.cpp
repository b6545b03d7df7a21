#include "host/trace/arguments.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_cm.h>

#include <array>
#include <cstring>

namespace rdma {
namespace {

// The kernel's structures end in flexible arrays, so they are read member by member.
#define IN_BODY(request, type, member) \
  read_at<decltype(type::member)>(request, offsetof(type, member))

template <typename Value>
Value read_at(const trace_request& request, std::size_t offset) {
  Value value{};
  std::memcpy(&value, request.body + offset, sizeof value);
  return value;
}

std::string address_text(int family, const void* address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  ::inet_ntop(family, address, text.data(), text.size());
  return text.data();
}

std::string socket_address(const char* name, const trace_request& request, std::size_t offset) {
  const auto v4 = read_at<sockaddr_in>(request, offset);
  const auto v6 = read_at<sockaddr_in6>(request, offset);
  if (v4.sin_family != AF_INET && v4.sin_family != AF_INET6) return {};
  return fmt::format("{}={} port={}", name,
                     v4.sin_family == AF_INET ? address_text(AF_INET, &v4.sin_addr)
                                              : address_text(AF_INET6, &v6.sin6_addr),
                     ntohs(v4.sin_port));
}

std::string queue_pair(__u64 type, const ib_uverbs_qp_cap& cap) {
  constexpr std::array<const char*, 11> kTypes = {
      "0", "1", "RC", "UC", "UD", "5", "6", "7", "RAW_PACKET", "XRC_SEND", "XRC_RECV"};
  return fmt::format(
      "qp_type={} max_send_wr={} max_recv_wr={} max_send_sge={} max_recv_sge={} max_inline_data={}",
      type < kTypes.size() ? kTypes.at(type) : "DRIVER", cap.max_send_wr, cap.max_recv_wr,
      cap.max_send_sge, cap.max_recv_sge, cap.max_inline_data);
}

std::string path_to(bool is_global, const __u8* gid, unsigned gid_index, unsigned lid) {
  return is_global ? fmt::format("dgid={} sgid_index={}", address_of_gid(gid), gid_index)
                   : fmt::format("dlid={}", lid);
}

std::string change_of_qp(const ib_uverbs_modify_qp& change) {
  constexpr std::array<const char*, 7> kStates = {"RESET", "INIT", "RTR", "RTS",
                                                  "SQD",   "SQE",  "ERR"};
  enum : __u32 { kState = 1, kPort = 1 << 5, kPath = 1 << 7, kMtu = 1 << 8, kPeerQp = 1 << 20 };
  const auto has = [&](__u32 attribute) { return (change.attr_mask & attribute) != 0; };
  const ib_uverbs_qp_dest& peer = change.dest;
  std::string text = fmt::format("attr_mask={:#x}", change.attr_mask);
  if (has(kState) && change.qp_state < kStates.size()) {
    text += fmt::format(" qp_state={}", kStates.at(change.qp_state));
  }
  if (has(kPort)) text += fmt::format(" port_num={}", change.port_num);
  if (has(kPath)) text += " " + path_to(peer.is_global != 0, peer.dgid, peer.sgid_index, peer.dlid);
  if (has(kMtu) && change.path_mtu < 8) text += fmt::format(" path_mtu={}", 128 << change.path_mtu);
  if (has(kPeerQp)) text += fmt::format(" dest_qp_num={}", change.dest_qp_num);
  return text;
}

std::string region(__u64 length, __u64 access) {
  return fmt::format("length={} access={:#x}", length, access);
}

std::string completion_queue(__u64 entries, __u64 vector) {
  return fmt::format("cqe={} comp_vector={}", entries, vector);
}

std::string shared_queue(__u64 requests, __u64 elements) {
  return fmt::format("max_wr={} max_sge={}", requests, elements);
}

std::string of_write(__u32 command, const trace_request& request) {
  // An extended command begins as the plain one does, but for the address of its response.
  const std::size_t shift = request.is_extended != 0 ? sizeof(__u64) : 0;
  switch (command) {
    case IB_USER_VERBS_CMD_REG_MR:
      return region(IN_BODY(request, ib_uverbs_reg_mr, length),
                    IN_BODY(request, ib_uverbs_reg_mr, access_flags));
    case IB_USER_VERBS_CMD_REREG_MR:
      return region(IN_BODY(request, ib_uverbs_rereg_mr, length),
                    IN_BODY(request, ib_uverbs_rereg_mr, access_flags));
    case IB_USER_VERBS_CMD_CREATE_CQ:
      return completion_queue(
          read_at<__u32>(request, offsetof(ib_uverbs_create_cq, cqe) - shift),
          read_at<__u32>(request, offsetof(ib_uverbs_create_cq, comp_vector) - shift));
    case IB_USER_VERBS_CMD_RESIZE_CQ:
      return fmt::format("cqe={}", IN_BODY(request, ib_uverbs_resize_cq, cqe));
    case IB_USER_VERBS_CMD_CREATE_QP:
      return queue_pair(
          read_at<__u8>(request, offsetof(ib_uverbs_create_qp, qp_type) - shift),
          read_at<ib_uverbs_qp_cap>(request, offsetof(ib_uverbs_create_qp, max_send_wr) - shift));
    case IB_USER_VERBS_CMD_MODIFY_QP: {
      ib_uverbs_modify_qp change{};
      std::memcpy(&change, request.body, sizeof change);
      return change_of_qp(change);
    }
    case IB_USER_VERBS_CMD_CREATE_SRQ:
      return shared_queue(IN_BODY(request, ib_uverbs_create_srq, max_wr),
                          IN_BODY(request, ib_uverbs_create_srq, max_sge));
    case IB_USER_VERBS_CMD_CREATE_AH: {
      const auto peer = IN_BODY(request, ib_uverbs_create_ah, attr);
      return fmt::format(
          "port_num={} {}", peer.port_num,
          path_to(peer.is_global != 0, peer.grh.dgid, peer.grh.sgid_index, peer.dlid));
    }
    default:
      return {};
  }
}

std::string of_connection_manager(__u32 command, const trace_request& request) {
  switch (command) {
    case RDMA_USER_CM_CMD_BIND_IP:
      return socket_address("addr", request, offsetof(rdma_ucm_bind_ip, addr));
    case RDMA_USER_CM_CMD_BIND:
      return socket_address("addr", request, offsetof(rdma_ucm_bind, addr));
    case RDMA_USER_CM_CMD_RESOLVE_IP:
      return socket_address("dst_addr", request, offsetof(rdma_ucm_resolve_ip, dst_addr));
    case RDMA_USER_CM_CMD_RESOLVE_ADDR:
      static_assert(offsetof(rdma_ucm_resolve_addr, dst_addr) + sizeof(sockaddr_in6) <=
                    TRACE_BODY_BYTES);
      return socket_address("dst_addr", request, offsetof(rdma_ucm_resolve_addr, dst_addr));
    default:
      return {};
  }
}

#undef IN_BODY

}  // namespace

std::string address_of_gid(const __u8* gid) {
  in6_addr address{};
  std::memcpy(&address, gid, sizeof address);
  return IN6_IS_ADDR_V4MAPPED(&address) ? address_text(AF_INET, gid + 12)
                                        : address_text(AF_INET6, gid);
}

std::string arguments_of(__u32 call, const trace_request& request) {
  const __u32 object = call >> 16U;
  const __u32 method = call & 0xFFFFU;
  const auto& given = request.attributes;
  const auto word = [&](int attribute) { return static_cast<__u32>(given[attribute]); };
  if (object == TRACE_CALL_WRITE) return of_write(method, request);
  if (object == TRACE_CALL_CM) return of_connection_manager(method, request);
  if (object == UVERBS_OBJECT_QP && method == UVERBS_METHOD_QP_CREATE) {
    return queue_pair(word(UVERBS_ATTR_CREATE_QP_TYPE), read_at<ib_uverbs_qp_cap>(request, 0));
  }
  if (object == UVERBS_OBJECT_CQ && method == UVERBS_METHOD_CQ_CREATE) {
    return completion_queue(word(UVERBS_ATTR_CREATE_CQ_CQE),
                            word(UVERBS_ATTR_CREATE_CQ_COMP_VECTOR));
  }
  if (object == UVERBS_OBJECT_SRQ && method == UVERBS_METHOD_SRQ_CREATE) {
    return shared_queue(word(UVERBS_ATTR_CREATE_SRQ_MAX_WR), word(UVERBS_ATTR_CREATE_SRQ_MAX_SGE));
  }
  if (object == UVERBS_OBJECT_MR && method == UVERBS_METHOD_REG_DMABUF_MR) {
    return region(given[UVERBS_ATTR_REG_DMABUF_MR_LENGTH],
                  word(UVERBS_ATTR_REG_DMABUF_MR_ACCESS_FLAGS));
  }
  if (object == UVERBS_OBJECT_DM && method == UVERBS_METHOD_DM_ALLOC) {
    return fmt::format("length={}", given[UVERBS_ATTR_ALLOC_DM_LENGTH]);
  }
  return {};
}

}  // namespace rdma
