#pragma once

#include "exporter/formats/table.hpp"
#include "exporter/views/selection.hpp"

namespace rdma {

// One line of `show KIND`.
struct ObjectRow {
  std::string device;
  nldev::Details details;
  const Owner* owner = nullptr;  // null for a counter that belongs to no process
};

// Makes its rows again for each visit, since there may be millions.
class ObjectList {
 public:
  struct Choice {
    std::string kind;
    Selection selection;
    bool with_keys = false;
  };
  using Visitor = std::function<void(const ObjectRow&)>;

  ObjectList(const HostView& view, const Choice& choice) : view_(view), choice_(choice) {}

  void each(const Visitor& visit) const;
  // Whether there are objects with keys, and the kernel did not send the keys.
  bool are_keys_withheld() const;

 private:
  void offer(ObjectRow row, const Visitor& visit) const;
  void each_counter(const DeviceView& device, const Visitor& visit) const;
  void each_counter_of_sets(const DeviceView& device, const Visitor& visit) const;

  const HostView& view_;
  const Choice& choice_;
};

Cells cells_of(const ObjectRow& row, const Terminal& terminal);

}  // namespace rdma
