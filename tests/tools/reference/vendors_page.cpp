#include <fmt/format.h>

#include <array>

#include "base/strings.hpp"
#include "collectors/counters/vendors.hpp"
#include "tests/tools/reference/pages.hpp"

namespace rdma {

void write_vendors_page() {
  constexpr std::array kSuffixes = {"", "", " (ethtool)", " (QP counter sets)"};
  fmt::print(R"(# Vendors' counters

`scripts/generate` writes this page from `collectors/counters/vendor_table.cpp`. A counter is matched by its
name alone, whatever the driver. [Checking the rails](rails.md#errors-and-congestion) explains the meanings.
The meanings are model-labelled, from the names and the sources, which are below Linux's `drivers/`.
Names can be shell patterns, and `?` stands for a space.
)");
  for (const Vendor& vendor : all_vendors()) {
    fmt::print("\n## {}{}\n\nFrom {}.\n\n| Meaning | Counters |\n|---|---|\n", vendor.driver,
               kSuffixes.at(static_cast<std::size_t>(vendor.group)), vendor.source);
    for (const auto& [meaning, names] : vendor.counters) {
      fmt::print("| {} | `{}` |\n", name_of(meaning),
                 fmt::join(split(names, ' '), meaning < Meaning::level ? "` + `" : "`, `"));
    }
  }
  constexpr std::array kFatalities = {"Retries exceeded", "A completion in error",
                                      "A completion in error, or a flush",
                                      "A flush, which is harmless", "An unanswered command"};
  fmt::print(
      "\n## Fatal counters\n\nOne step of these raises a finding. They are in "
      "`fatal_counters.cpp`.\n\n| Driver | Shows | Counters |\n|---|---|---|\n");
  for (const auto& [vendor, fatality, names] : all_fatal_counters()) {
    fmt::print("| {} | {} | `{}` |\n", vendor, kFatalities.at(static_cast<std::size_t>(fatality)),
               fmt::join(split(names, ' '), "`, `"));
  }
}

}  // namespace rdma
