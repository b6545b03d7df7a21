#pragma once

#include "tests/support/model_kernel.hpp"

namespace rdma {

inline Sums without_zeros(Sums sums) {
  std::erase_if(sums, [](const auto& one) { return one.second == 0; });
  return sums;
}

// A host with one table that a test changes between scrapes.
template <const nldev::Table& kTable>
struct Changing : Scene {
  explicit Changing(std::uint32_t first_id = 16) : kernel(*this, kTable, first_id) {
    config.enabled = {find_collector("devices"), find_collector("summary"),
                      find_collector(kTable.name)};
    config.settings.max_dumped_objects = 100;
    host->entries_per_datagram = 50;
    for (const std::uint32_t pid : {100U, 101U, 102U}) kernel.start(pid);
    host->intercept = [this](const FakeHost::Asked& asked) {
      if (asked.command == RDMA_NLDEV_CMD_RES_GET) ++summaries;
      if (meanwhile) meanwhile(asked);
      return std::nullopt;
    };
  }

  View next_scrape(Duration after = std::chrono::seconds(15)) {
    host->advance(after);
    host->dumped_entries = host->requests_by_id = host->objects_by_id = summaries = 0;
    return scrape();
  }

  static Sums objects_in(const View& view) {
    return without_zeros(
        view.sum_by("rdma_process_resources", "pid", {{"resource", std::string(kTable.name)}}));
  }

  void check_next_scrape(Duration after = std::chrono::seconds(15)) {
    const View view = next_scrape(after);
    CAPTURE(warnings());
    REQUIRE(objects_in(view) == kernel.objects());
    if (&kTable == &nldev::kMrTable) {
      REQUIRE(without_zeros(view.sum_by("rdma_process_mr_bytes", "pid")) == kernel.bytes());
    }
  }

  void free_run(std::size_t position, std::size_t count) {
    for (; count > 0; --count) kernel.free(kernel.ids().at(position + count - 1));
  }

  ModelKernel kernel;
  std::function<void(const FakeHost::Asked&)> meanwhile;
  std::size_t summaries = 0;
};

}  // namespace rdma
