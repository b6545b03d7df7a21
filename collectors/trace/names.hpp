#pragma once

#include <cstdint>
#include <optional>
#include <string>

// What the numbers of host/trace/records.h mean.
namespace rdma {

// As nldev's summary names a kind of object, or in that style.
std::string name_of_traced_kind(std::uint32_t kind);

// What a call is to a program.
enum class CallRole : std::uint8_t { is_needed, is_optional, tidies_up };

struct FailureNames {
  std::string verb;
  std::string error;
  std::string cause;
  CallRole role = CallRole::is_needed;
};

// Absent for an error that libraries provoke on purpose, to learn what the kernel supports.
std::optional<FailureNames> name_failure(std::uint32_t call, std::uint32_t error,
                                         std::uint32_t check);

}  // namespace rdma
