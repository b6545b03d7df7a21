#include "netlink/details.hpp"

#include <fmt/core.h>

#include <array>
#include <map>
#include <utility>

#include "base/addresses.hpp"
#include "netlink/keys.hpp"
#include "netlink/names.hpp"
#include "netlink/protocol.hpp"

namespace rdma::nldev {
namespace {

using Value = Detail::Value;

std::string hexadecimal(std::uint64_t number) { return fmt::format("{:#x}", number); }

Value as_u32(const Attribute& field) { return std::uint64_t{field.u32()}; }
Value as_u64(const Attribute& field) { return field.u64(); }
Value as_hex32(const Attribute& field) { return hexadecimal(field.u32()); }
Value as_hex64(const Attribute& field) { return hexadecimal(field.u64()); }
Value as_text(const Attribute& field) { return std::string(field.text()); }
Value as_switch(const Attribute& field) { return field.u8() != 0 ? "on" : "off"; }
Value as_port_space(const Attribute& field) { return port_space_name(field.u32()); }

template <std::string (*name_of_value)(std::optional<std::uint32_t>)>
Value as_name(const Attribute& field) {
  return name_of_value(field.u8());
}

Value as_address(const Attribute& field) {
  std::string text = socket_address_text(field.bytes());
  field.require(!text.empty());
  return text;
}

// The QPs of an SRQ: each entry is one number, or the two ends of a range.
Value as_qp_ranges(const Attribute& field) {
  std::string ranges;
  field.each(RDMA_NLDEV_ATTR_RES_QP_ENTRY, [&](const Attribute& entry) {
    entry.each([&](const Attribute& number) {
      if (number.type() == RDMA_NLDEV_ATTR_PAD) return;
      if (!ranges.empty()) ranges += number.type() == RDMA_NLDEV_ATTR_MAX_RANGE ? '-' : ',';
      ranges += std::to_string(number.u32());
    });
  });
  return ranges;
}

struct KnownAttribute {
  std::uint16_t type;
  const char* name;
  Value (*decode)(const Attribute&);
  const Table* only_in = nullptr;  // the first matching row is used
};

// In the order shown.
const auto kKnownAttributes = std::to_array<KnownAttribute>({
    {RDMA_NLDEV_ATTR_PORT_INDEX, "port", as_u32},
    {RDMA_NLDEV_ATTR_RES_MRN, "mrn", as_u32},
    {RDMA_NLDEV_ATTR_RES_CM_IDN, "cm_idn", as_u32},
    {RDMA_NLDEV_ATTR_RES_SRQN, "srqn", as_u32},
    {RDMA_NLDEV_ATTR_RES_LQPN, "lqpn", as_u32},
    {RDMA_NLDEV_ATTR_RES_RQPN, "rqpn", as_u32},
    {RDMA_NLDEV_ATTR_RES_TYPE, "type", as_name<srq_type_name>, &kSrqTable},
    {RDMA_NLDEV_ATTR_RES_TYPE, "qp_type", as_name<qp_type_name>, &kCmIdTable},
    {RDMA_NLDEV_ATTR_RES_TYPE, "type", as_name<qp_type_name>},
    {kAttrSubtype, "subtype", as_text},
    {RDMA_NLDEV_ATTR_RES_STATE, "state", as_name<cm_id_state_name>, &kCmIdTable},
    {RDMA_NLDEV_ATTR_RES_STATE, "state", as_name<qp_state_name>},
    {RDMA_NLDEV_ATTR_RES_RQ_PSN, "rq_psn", as_u32},
    {RDMA_NLDEV_ATTR_RES_SQ_PSN, "sq_psn", as_u32},
    {RDMA_NLDEV_ATTR_RES_PATH_MIG_STATE, "path_mig_state", as_name<migration_state_name>},
    {RDMA_NLDEV_ATTR_RES_PS, "port_space", as_port_space},
    {RDMA_NLDEV_ATTR_RES_SRC_ADDR, "src_addr", as_address},
    {RDMA_NLDEV_ATTR_RES_DST_ADDR, "dst_addr", as_address},
    {RDMA_NLDEV_ATTR_RES_MRLEN, "length", as_u64},
    {RDMA_NLDEV_ATTR_RES_IOVA, "iova", as_hex64},
    {RDMA_NLDEV_ATTR_RES_RKEY, "rkey", as_hex32},
    {RDMA_NLDEV_ATTR_RES_LKEY, "lkey", as_hex32},
    {RDMA_NLDEV_ATTR_RES_LOCAL_DMA_LKEY, "local_dma_lkey", as_hex32},
    {RDMA_NLDEV_ATTR_RES_UNSAFE_GLOBAL_RKEY, "unsafe_global_rkey", as_hex32},
    {RDMA_NLDEV_ATTR_RES_CQE, "cqe", as_u32},
    {RDMA_NLDEV_ATTR_RES_USECNT, "users", as_u64},
    {RDMA_NLDEV_ATTR_RES_POLL_CTX, "poll_context", as_name<poll_context_name>},
    {RDMA_NLDEV_ATTR_DEV_DIM, "adaptive_moderation", as_switch},
    {RDMA_NLDEV_ATTR_RES_QP, "lqpns", as_qp_ranges},
    {RDMA_NLDEV_ATTR_RES_CQN, "cqn", as_u32},
    {RDMA_NLDEV_ATTR_RES_PDN, "pdn", as_u32},
    {RDMA_NLDEV_ATTR_RES_CTXN, "ctxn", as_u32},
    {RDMA_NLDEV_ATTR_RES_PID, "thread", as_u32},
});

std::optional<Value> driver_value(const Attribute& field, bool is_hex) {
  const auto unsigned_value = [&](std::uint64_t number) {
    return is_hex ? Value(hexadecimal(number)) : Value(number);
  };
  switch (field.type()) {
    case RDMA_NLDEV_ATTR_DRIVER_STRING:
      return as_text(field);
    case RDMA_NLDEV_ATTR_DRIVER_U32:
      return unsigned_value(field.u32());
    case RDMA_NLDEV_ATTR_DRIVER_U64:
      return unsigned_value(field.u64());
    case RDMA_NLDEV_ATTR_DRIVER_S32:
      return std::int64_t{static_cast<std::int32_t>(field.u32())};
    case RDMA_NLDEV_ATTR_DRIVER_S64:
      return static_cast<std::int64_t>(field.u64());
    default:
      return std::nullopt;
  }
}

// Each driver field is a name, an optional print type and a value. An MR's numeric fields are
// treated as keys, because its key can be reconstructed from those that cxgb4 reports.
void add_driver_details(const Attribute& nest, bool numbers_are_keys, Details& details) {
  std::optional<std::string> name;
  bool is_hex = false;
  nest.each([&](const Attribute& field) {
    if (field.type() == RDMA_NLDEV_ATTR_DRIVER_PRINT_TYPE) {
      is_hex = field.u8() == RDMA_NLDEV_PRINT_TYPE_HEX;
    } else if (!name && field.type() == RDMA_NLDEV_ATTR_DRIVER_STRING) {
      name = "driver_" + std::string(field.text());
      is_hex = false;
    } else if (auto value = driver_value(field, is_hex); value && name && field.intact()) {
      details.push_back({*std::exchange(name, std::nullopt), std::move(*value),
                         numbers_are_keys && field.type() != RDMA_NLDEV_ATTR_DRIVER_STRING});
    }
  });
}

}  // namespace

Details describe(const Table& table, std::string_view attributes) {
  std::map<std::ptrdiff_t, Detail> ranked;  // mlx5 sends a QP's type twice; the last is right
  Details from_driver;
  bool is_framed = true;
  Message(0, attributes, is_framed).each([&](const Attribute& framed) {
    bool intact = true;
    const Attribute field(framed.type(), framed.bytes(), intact);
    if (field.type() == RDMA_NLDEV_ATTR_DRIVER) {
      return add_driver_details(field, &table == &kMrTable, from_driver);
    }
    const auto known =
        std::find_if(kKnownAttributes.begin(), kKnownAttributes.end(), [&](const auto& row) {
          return row.type == field.type() && (row.only_in == nullptr || row.only_in == &table);
        });
    if (known == kKnownAttributes.end()) return;
    Value value = known->decode(field);
    if (!intact || value == Value("")) return;
    const auto rank = field.type() == table.id_attribute ? -1 : known - kKnownAttributes.begin();
    ranked[rank] = {known->name, std::move(value), is_key_attribute(field.type())};
  });
  Details details;
  details.reserve(ranked.size() + from_driver.size());
  for (auto& [rank, detail] : ranked) details.push_back(std::move(detail));
  std::move(from_driver.begin(), from_driver.end(), std::back_inserter(details));
  return details;
}

std::string format_ranges(std::span<const std::uint32_t> numbers) {
  std::string ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges += (first > 0 ? "," : "") + std::to_string(numbers[first]);
    if (last > first) ranges += "-" + std::to_string(numbers[last]);
  }
  return ranges;
}

}  // namespace rdma::nldev
