#include "exporter/views/objects.hpp"

#include <algorithm>
#include <limits>

#include "netlink/names.hpp"

namespace rdma {
namespace {

using nldev::Detail;

// In the order of Counter::Source: the source that a row shows, and a name for traffic.
constexpr auto kCounterSources = std::to_array<std::pair<const char*, const char*>>({
    {"traffic", "transmit_bytes"},
    {"traffic", "receive_bytes"},
    {"traffic", "transmit_packets"},
    {"traffic", "receive_packets"},
    {"port", ""},
    {"driver", ""},
    {"netdev", ""},
});

std::uint64_t whole_value(double value) {
  return value < 0x1p64 ? static_cast<std::uint64_t>(value) : UINT64_MAX;
}

std::optional<std::uint32_t> thread_in(const nldev::Details& details) {
  for (const Detail& detail : details) {
    if (detail.name == "thread") return std::get<std::uint64_t>(detail.value);
  }
  return std::nullopt;
}

Cell cell_of(const Detail& detail, const Terminal& terminal) {
  if (const auto* const text = std::get_if<std::string>(&detail.value)) {
    const bool has_failed = detail.name == "state" && (*text == "ERR" || *text == "SQE");
    return {detail.name, *text, false, has_failed ? Tone::bad : Tone::plain};
  }
  if (const auto* const number = std::get_if<std::int64_t>(&detail.value)) {
    return {detail.name, std::to_string(*number), true};
  }
  const auto number = std::get<std::uint64_t>(detail.value);
  if (detail.name != "length" || !terminal.is_interactive) {
    return {detail.name, std::to_string(number), true};
  }
  const bool is_implicit_odp = number == std::numeric_limits<std::uint64_t>::max();
  return {detail.name, is_implicit_odp ? "all" : format_bytes(static_cast<double>(number)), true};
}

}  // namespace

void ObjectList::offer(ObjectRow row, const Visitor& visit) const {
  const Selection& selection = choice_.selection;
  const bool has_chosen_owner = row.owner != nullptr
                                    ? selection.matches(*row.owner, thread_in(row.details))
                                    : !selection.names_processes();
  if (!has_chosen_owner || !selection.matches(row.details)) return;
  if (!choice_.with_keys) std::erase_if(row.details, [](const Detail& one) { return one.is_key; });
  visit(row);
}

void ObjectList::each_counter(const DeviceView& device, const Visitor& visit) const {
  std::vector<Counter> counters = device.counters;
  std::erase_if(counters, [](const Counter& one) { return one.type > Counter::Type::level; });
  const auto key_of = [](const Counter& one) {
    return std::tie(one.port, one.source, one.type, one.netdev, one.name);
  };
  // Some drivers repeat a name.
  std::ranges::stable_sort(counters, {}, key_of);
  counters.erase(std::unique(counters.begin(), counters.end(),
                             [&](auto& one, auto& other) { return key_of(one) == key_of(other); }),
                 counters.end());
  for (const Counter& counter : counters) {
    const auto& [source, name] = kCounterSources.at(static_cast<std::size_t>(counter.source));
    nldev::Details details = {{"source", source},
                              {"counter", name + counter.name},
                              {"value", whole_value(counter.value)}};
    if (counter.port) details.insert(details.begin(), {"port", std::uint64_t{*counter.port}});
    if (!counter.netdev.empty()) details.push_back({"netdev", counter.netdev});
    offer({device.name, std::move(details)}, visit);
  }
}

void ObjectList::each_counter_of_sets(const DeviceView& device, const Visitor& visit) const {
  for (const auto& [set, owner, is_of_one_thread] : *device.counter_sets) {
    const Holder* const holder = owner.is_unknown() ? nullptr : device.holder(owner);
    for (const auto& [name, value] : set.values) {
      nldev::Details details = {{"port", std::uint64_t{set.port}},
                                {"source", "set"},
                                {"counter", name},
                                {"value", value},
                                {"set", std::uint64_t{set.id}},
                                {"mode", nldev::counter_mode_name(set.mode)},
                                {"lqpns", nldev::format_ranges(set.qps)}};
      if (set.qp_type) details.push_back({"qp_type", nldev::qp_type_name(set.qp_type)});
      if (set.thread) details.push_back({"thread", std::uint64_t{*set.thread}});
      offer({device.name, std::move(details), holder != nullptr ? &holder->owner : nullptr}, visit);
    }
  }
}

void ObjectList::each(const Visitor& visit) const {
  const nldev::Table* const table = nldev::find_table(choice_.kind);
  const Owner unknown{.comm = "[unknown]"};
  for (const DeviceView& device : view_.devices) {
    if (table == nullptr) {
      each_counter(device, visit);
      if (device.counter_sets) each_counter_of_sets(device, visit);
      continue;
    }
    for (const ListedObject& object : device.objects) {
      const Holder* const holder = device.holder(object.owner);
      offer({device.name, nldev::describe(*table, object.attributes),
             holder != nullptr ? &holder->owner : &unknown},
            visit);
    }
  }
}

bool ObjectList::are_keys_withheld() const {
  const nldev::Table* const table = nldev::find_table(choice_.kind);
  if (table != &nldev::kMrTable && table != &nldev::kPdTable) return false;
  for (const DeviceView& device : view_.devices) {
    if (device.objects.empty()) continue;
    // The kernel decides by the reader's privileges, so one object is enough to tell.
    return std::ranges::none_of(nldev::describe(*table, device.objects.front().attributes),
                                [](const Detail& one) { return one.name.ends_with("lkey"); });
  }
  return false;
}

Cells cells_of(const ObjectRow& row, const Terminal& terminal) {
  Cells cells = {{"device", row.device}};
  for (const Detail& detail : row.details) {
    if (detail.name != "thread") cells.push_back(cell_of(detail, terminal));
  }
  if (row.owner == nullptr) return cells;
  const Owner& process = *row.owner;
  const auto thread = thread_in(row.details);
  const bool is_by_other_thread = thread && thread != process.id.pid;
  cells.insert(cells.end(), {{"pid", std::to_string(process.id.pid), true},
                             {"thread", is_by_other_thread ? std::to_string(*thread) : "", true},
                             {"comm", process.comm},
                             {"workload", process.workload_title()}});
  return cells;
}

}  // namespace rdma
