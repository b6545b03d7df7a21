#pragma once

#include <array>
#include <string_view>

#include "model/owner.hpp"
#include "model/trace/site.hpp"

namespace rdma {

// What objects are grouped by, as the kernel's numbers. Each is absent where a kind has none.
struct Traits {
  enum class Size : std::uint8_t { unknown, known, whole_address_space, unreported };

  std::optional<std::uint32_t> port;
  std::optional<std::uint32_t> port_space;
  std::optional<std::uint8_t> type;
  std::optional<std::uint8_t> state;
  std::optional<std::uint8_t> poll_context;
  std::optional<bool> is_unused;
  Size size = Size::unknown;
  bool has_id = true;  // kernels before 5.1 send none, so their objects have no age

  // NOLINTNEXTLINE: clang-tidy 14 objects to the code that the compiler writes
  auto operator<=>(const Traits&) const = default;
};

// The other object that leads to an object's owner when the kernel does not name one.
enum class Link : std::uint8_t {
  none,
  pd,
  context,
  qp,     // of a cm_id
  cm_id,  // of a QP that rdma_cm made for another kernel module; the cm_id names the QP
};

// One object as the kernel has just reported it.
struct Object {
  std::uint32_t id = 0;
  const OwnerId* creator = nullptr;  // null if the thread that made it has exited
  Link link = Link::none;
  std::uint32_t parent = 0;  // the id that `link` leads to
  Traits traits;
  std::uint64_t size = 0;         // an MR's bytes, or a CQ's entries
  std::string_view attributes;    // everything that the kernel sent, for `show KIND`
  const SiteRef* site = nullptr;  // where tracing has just seen it created
};

struct Tally {
  std::uint64_t objects = 0;
  double size = 0;  // unpinned ODP regions could overflow an integer

  void operator+=(const Tally& more) {
    objects += more.objects;
    size += more.size;
  }
};

struct AgeStep {
  std::string_view name;
  std::chrono::seconds age;
};
inline constexpr std::array<AgeStep, 4> kAgeSteps = {{{"1m", std::chrono::minutes(1)},
                                                      {"10m", std::chrono::minutes(10)},
                                                      {"1h", std::chrono::hours(1)},
                                                      {"1d", std::chrono::hours(24)}}};

// One owner's objects of one kind on one device.
struct Holding {
  Tally all;
  std::map<Traits, Tally> by_traits;
  std::array<Tally, kAgeSteps.size()> aged;  // those at least as old as each step
  bool has_sizes = true;
  bool has_ages = true;

  void operator+=(const Holding& more) {
    all += more.all;
    for (const auto& [traits, tally] : more.by_traits) by_traits[traits] += tally;
    for (std::size_t step = 0; step < aged.size(); ++step) aged[step] += more.aged[step];
    has_sizes = has_sizes && more.has_sizes;
    has_ages = has_ages && more.has_ages;
  }
};

}  // namespace rdma
