#pragma once

#include <bpf/bpf.h>

#include <cerrno>
#include <optional>
#include <vector>

#include "base/error.hpp"

namespace rdma {

// One of the programs' maps. It does not own the descriptor.
template <typename Key, typename Value>
class BpfMap {
 public:
  explicit BpfMap(int descriptor) : descriptor_(descriptor) {}

  std::optional<Value> find(const Key& key) const {
    Value value{};
    return bpf_map_lookup_elem(descriptor_, &key, &value) == 0 ? std::optional(value)
                                                               : std::nullopt;
  }

  bool store(const Key& key, const Value& value) const {
    return bpf_map_update_elem(descriptor_, &key, &value, BPF_ANY) == 0;
  }

  void erase(const Key& key) const { bpf_map_delete_elem(descriptor_, &key); }

  // Atomically, so that no change between reading and erasing is lost.
  std::optional<Value> take(const Key& key) const {
    Value value{};
    return bpf_map_lookup_and_delete_elem(descriptor_, &key, &value) == 0 ? std::optional(value)
                                                                          : std::nullopt;
  }

  template <typename Visit>
  Result<void> each(const Visit& visit) const {
    return in_batches(bpf_map_lookup_batch, visit);
  }

  template <typename Visit>
  Result<void> take_each(const Visit& visit) const {
    return in_batches(bpf_map_lookup_and_delete_batch, visit);
  }

 private:
  // A batch must hold a whole bucket of the hash table.
  static constexpr std::size_t kBatch = std::max<std::size_t>(32, 32768 / sizeof(Value));

  template <typename Read, typename Visit>
  Result<void> in_batches(const Read& read, const Visit& visit) const {
    std::vector<Key> keys(kBatch);
    std::vector<Value> values(kBatch);
    std::uint64_t position = 0;
    for (void* from = nullptr;; from = &position) {
      auto count = static_cast<__u32>(kBatch);
      const int status =
          read(descriptor_, from, &position, keys.data(), values.data(), &count, nullptr);
      if (status != 0 && status != -ENOENT) return fail_with_errno(-status, "reading an eBPF map");
      for (std::size_t at = 0; at < count; ++at) visit(keys[at], values[at]);
      if (status == -ENOENT) return {};
    }
  }

  int descriptor_;
};

}  // namespace rdma
