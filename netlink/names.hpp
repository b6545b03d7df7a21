#pragma once

#include <cstdint>
#include <optional>
#include <string>

// The kernel's names for enum values. An unknown value is given as its number, and a missing one as
// an empty string.
namespace rdma::nldev {

std::string qp_type_name(std::optional<std::uint32_t> value);
std::string qp_state_name(std::optional<std::uint32_t> value);
std::string cm_id_state_name(std::optional<std::uint32_t> value);
std::string port_space_name(std::optional<std::uint32_t> value);
std::string poll_context_name(std::optional<std::uint32_t> value);
std::string srq_type_name(std::optional<std::uint32_t> value);
std::string migration_state_name(std::optional<std::uint32_t> value);
std::string port_state_name(std::optional<std::uint32_t> value);
std::string physical_state_name(std::optional<std::uint32_t> value);
std::string node_type_name(std::optional<std::uint32_t> value);
std::string counter_mode_name(std::optional<std::uint32_t> value);

}  // namespace rdma::nldev
