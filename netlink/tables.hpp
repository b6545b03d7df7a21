#pragma once

#include <array>
#include <string_view>

#include "netlink/protocol.hpp"

// The kinds of object that the kernel tracks, and how each is asked for.
namespace rdma::nldev {

struct Table {
  std::string_view name;  // as in the summary
  std::string_view noun;  // for one object, in a sentence
  unsigned command;
  std::uint16_t table_attribute;
  std::uint16_t entry_attribute;
  std::uint16_t id_attribute;
  enum class ById { plain, with_port } by_id = ById::plain;
  // The kernel's ids rise until they wrap. A driver's numbers are used again in any order.
  enum class Ids { kernels, drivers } ids = Ids::kernels;
  std::uint32_t max_id = UINT32_MAX;
};

inline constexpr Table kPdTable{"pd",
                                "PD",
                                RDMA_NLDEV_CMD_RES_PD_GET,
                                RDMA_NLDEV_ATTR_RES_PD,
                                RDMA_NLDEV_ATTR_RES_PD_ENTRY,
                                RDMA_NLDEV_ATTR_RES_PDN};
inline constexpr Table kCqTable{"cq",
                                "CQ",
                                RDMA_NLDEV_CMD_RES_CQ_GET,
                                RDMA_NLDEV_ATTR_RES_CQ,
                                RDMA_NLDEV_ATTR_RES_CQ_ENTRY,
                                RDMA_NLDEV_ATTR_RES_CQN};
// Asking for a QP takes its port, and a QP has none before INIT.
inline constexpr Table kQpTable{"qp",
                                "QP",
                                RDMA_NLDEV_CMD_RES_QP_GET,
                                RDMA_NLDEV_ATTR_RES_QP,
                                RDMA_NLDEV_ATTR_RES_QP_ENTRY,
                                RDMA_NLDEV_ATTR_RES_LQPN,
                                Table::ById::with_port,
                                Table::Ids::drivers,
                                0xFFFFFF};
inline constexpr Table kMrTable{"mr",
                                "MR",
                                RDMA_NLDEV_CMD_RES_MR_GET,
                                RDMA_NLDEV_ATTR_RES_MR,
                                RDMA_NLDEV_ATTR_RES_MR_ENTRY,
                                RDMA_NLDEV_ATTR_RES_MRN};
inline constexpr Table kCmIdTable{"cm_id",
                                  "cm_id",
                                  RDMA_NLDEV_CMD_RES_CM_ID_GET,
                                  RDMA_NLDEV_ATTR_RES_CM_ID,
                                  RDMA_NLDEV_ATTR_RES_CM_ID_ENTRY,
                                  RDMA_NLDEV_ATTR_RES_CM_IDN,
                                  Table::ById::with_port};
inline constexpr Table kSrqTable{"srq",
                                 "SRQ",
                                 RDMA_NLDEV_CMD_RES_SRQ_GET,
                                 RDMA_NLDEV_ATTR_RES_SRQ,
                                 RDMA_NLDEV_ATTR_RES_SRQ_ENTRY,
                                 RDMA_NLDEV_ATTR_RES_SRQN};
inline constexpr Table kCtxTable{"ctx",
                                 "context",
                                 RDMA_NLDEV_CMD_RES_CTX_GET,
                                 RDMA_NLDEV_ATTR_RES_CTX,
                                 RDMA_NLDEV_ATTR_RES_CTX_ENTRY,
                                 RDMA_NLDEV_ATTR_RES_CTXN};

// In the order in which a person wants to see them.
inline constexpr std::array kTables = {&kQpTable,  &kCqTable,   &kPdTable, &kMrTable,
                                       &kSrqTable, &kCmIdTable, &kCtxTable};

// Null if there is none of that name.
constexpr const Table* find_table(std::string_view name) {
  for (const Table* table : kTables) {
    if (table->name == name) return table;
  }
  return nullptr;
}

}  // namespace rdma::nldev
