#pragma once

#include <chrono>
#include <functional>

#include "model/archive.hpp"

namespace rdma {

struct Confinement {
  std::size_t bytes = std::size_t{384} << 20U;  // beyond what the exporter has
  std::chrono::seconds time{20};
};

template <typename Item>
using Sender = std::function<void(const Item&)>;

// Runs `work` in a child process, and returns what it sent before it ended, crashed or met a limit.
// The child has none of the exporter's descriptors or other threads, so it may take no lock. It
// calls `open_files` first, which must parse nothing of a user's. `work` has no capability, and can
// only read the open files and send.
std::string run_confined(const std::function<void()>& open_files,
                         const std::function<void(const Sender<std::string>&)>& work,
                         const Confinement& limits);

// The same, for items that an archive can hold.
template <typename Item>
std::vector<Item> gather_confined(const std::function<void()>& open_files,
                                  const std::function<void(const Sender<Item>&)>& work,
                                  const Confinement& limits = {}) {
  const auto encoding_work = [&](const Sender<std::string>& send) {
    work([&](const Item& item) {
      ArchiveWriter archive;
      archive(item);
      send(std::move(archive).take());
    });
  };
  const std::string bytes = run_confined(open_files, encoding_work, limits);
  std::vector<Item> items;
  try {
    for (ArchiveReader archive(bytes); !archive.is_at_end();) items.push_back(archive.next<Item>());
  } catch (const std::invalid_argument&) {
    return items;  // The child ended in the middle of one.
  }
  return items;
}

}  // namespace rdma
