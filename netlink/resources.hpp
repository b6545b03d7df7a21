#pragma once

#include <optional>
#include <span>

#include "host/host.hpp"
#include "netlink/exchange.hpp"
#include "netlink/tables.hpp"

namespace rdma::nldev {

// One object of any kind, with what the kernel said of it. Valid only while it is being visited.
struct Resource {
  std::optional<std::uint32_t> id;  // unique in its table; absent before Linux 5.1
  std::optional<std::uint32_t> thread;
  std::optional<std::string_view> kernel_owner;
  std::optional<std::uint32_t> pd;
  std::optional<std::uint32_t> context;
  std::optional<std::uint32_t> qp;
  std::optional<std::uint32_t> port;
  std::optional<std::uint32_t> port_space;
  std::optional<std::uint32_t> cq_entries;
  std::optional<std::uint64_t> users;
  std::optional<std::uint64_t> length;
  std::optional<std::uint8_t> type;
  std::optional<std::uint8_t> state;
  std::optional<std::uint8_t> poll_context;
  bool is_paged_on_demand = false;
  std::string_view attributes;                    // as sent, for describe()
  std::optional<std::uint32_t> sequence_numbers;  // of a QP, mixed into one
  std::string_view source;                        // of a cm_id, each a sockaddr
  std::string_view destination;
};

// Decodes the fields that all kinds share, and those of `table`.
Resource decode_resource(const Table& table, const Attribute& entry);

// Whether a driver's fields for an MR say just that it is paged on demand, as mlx5's do.
bool says_only_odp(std::string_view driver_fields);

// QP numbers 0 and 1 exist once on each port.
std::uint32_t qp_id(std::uint32_t number, std::optional<std::uint32_t> port);

using ResourceVisitor = std::function<void(const Resource&)>;

// `wants_more` is asked after each datagram.
Result<void> dump_resources(Host& host, std::uint32_t device, const Table& table,
                            const ResourceVisitor& visit, const std::function<bool()>& wants_more);

// Asks for objects by id. `gone` gets the ids that do not exist; an id that exists but could not be
// reached through `ports` goes to neither.
Result<void> get_resources(Host& host, std::uint32_t device, const Table& table,
                           std::span<const std::uint32_t> ids, std::span<const std::uint32_t> ports,
                           const ResourceVisitor& visit,
                           const std::function<void(std::uint32_t)>& gone);

}  // namespace rdma::nldev
