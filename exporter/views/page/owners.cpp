#include <span>

#include "exporter/views/page/parts.hpp"
#include "exporter/views/selection.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

constexpr std::size_t kRowsShown = 15;
constexpr std::size_t kOldHoldersShown = 10;

PageCell amount_cell(std::string_view resource, std::optional<double> held, bool lacks_sizes) {
  const char* const mark = resource == kMrBytes && lacks_sizes ? "+" : "";
  return number_cell(std::string(resource), held ? amount_in_words(resource, *held) + mark : "?",
                     held == 0.0);
}

// One for each kind that any holder has, so that all rows have the same columns.
void add_untracked_cells(const std::set<std::string>& kinds,
                         const std::map<std::string, std::uint64_t>& held, PageRow& row) {
  for (const std::string& kind : kinds) {
    row.push_back(number_cell(kind, held.contains(kind) ? std::to_string(held.at(kind)) : "",
                              !held.contains(kind)));
  }
}

Html smaller_ones(std::size_t all) {
  return all > kRowsShown ? remark(fmt::format("And {} smaller ones.", all - kRowsShown)) : Html();
}

PageRow owner_cells(const Holder& holder) {
  const Owner& process = holder.owner;
  return {
      {"comm", Html::element("bdi", process.comm), "comm name"},
      number_cell("pid", process.id.pid != 0 ? std::to_string(process.id.pid) : ""),
      {"Workload",
       process.workload_title().empty() ? Html() : Html::element("bdi", process.workload_title()),
       "words"},
      {"Device", link_to("#device-" + holder.device, holder.device)}};
}

PageRow workload_cells(const WorkloadView& workload, const HostView& view,
                       const std::set<std::string>& untracked_kinds) {
  const auto nearest = nearest_limit(workload, view);
  PageRow row = {
      {"Workload", Html::element("bdi", workload.name), "words name"},
      {"Nearest limit",
       nearest ? format_share(nearest->share) + " of " + nearest->limit : "not known",
       nearest ? "limit " + tone_of_share(nearest->share) : "limit faint"},
      number_cell("Processes", workload.pids.empty() ? "" : std::to_string(workload.pids.size()))};
  bool lacks_sizes = false;
  std::map<std::string, std::uint64_t> untracked;
  for (const auto& [device, own] : workload.devices) {
    lacks_sizes = lacks_sizes || own.unsized_mrs > 0;
    for (const auto& [kind, count] : own.untracked) untracked[kind] += count;
  }
  for (const auto resource : held_resources())
    row.push_back(amount_cell(resource, workload.amount(resource), lacks_sizes));
  add_untracked_cells(untracked_kinds, untracked, row);
  return row;
}

}  // namespace

Html workload_table(const HostView& view) {
  if (view.workloads.empty()) return remark("No holder is known.");
  // One that is near a limit must not be crowded out by larger ones.
  std::vector<const WorkloadView*> ranked;
  ranked.reserve(view.workloads.size());
  for (const WorkloadView& workload : view.workloads) ranked.push_back(&workload);
  const auto is_near_a_limit = [&](const WorkloadView* one) {
    return nearest_limit(*one, view).value_or(LimitShare()).share >= kHighUse;
  };
  if (ranked.size() > kRowsShown)
    std::stable_partition(ranked.begin(), ranked.end(), is_near_a_limit);
  const std::set<std::string> untracked = view.untracked_kinds();
  std::vector<PageRow> rows;
  for (const WorkloadView* workload :
       std::span(ranked).first(std::min(ranked.size(), kRowsShown))) {
    rows.push_back(workload_cells(*workload, view, untracked));
  }
  Html all = table_card(rows) + smaller_ones(ranked.size());
  if (!view.has_result(collector::kProcess, ""))
    all += remark("Jobs and pods are not known, so processes go by their names.");
  if (view.has_unsized_mrs()) all += remark(kUnsizedNote);
  if (view.may_hide_devx_objects()) all += remark(kDevxNote);
  return all;
}

Html holder_table(const HostView& view) {
  const std::vector<const Holder*> holders = view.ranked_holders();
  if (holders.empty()) return remark("No holder is known.");
  const std::set<std::string> untracked = view.untracked_kinds();
  std::vector<PageRow> rows;
  for (const Holder* holder : std::span(holders).first(std::min(holders.size(), kRowsShown))) {
    PageRow& row = rows.emplace_back(owner_cells(*holder));
    for (const auto resource : held_resources())
      row.push_back(amount_cell(resource, holder->amount(resource), holder->unsized_mrs() > 0));
    add_untracked_cells(untracked, holder->untracked, row);
  }
  Html all = table_card(rows) + smaller_ones(holders.size());
  for (const std::string& note : view.disagreements()) all += remark(note);
  return all;
}

Html oldest_regions(const HostView& view) {
  using Counts = std::array<std::uint64_t, kAgeSteps.size()>;  // the oldest first
  std::multimap<Counts, const Holder*, std::greater<>> ranked;
  for (const Holder* holder : view.ranked_holders()) {
    const Holding* const mrs = holder->holding("mr");
    if (mrs == nullptr || mrs->aged.front().objects == 0) continue;
    Counts counts{};
    std::ranges::transform(mrs->aged, counts.rbegin(), &Tally::objects);
    ranked.emplace(counts, holder);
  }
  const auto is_unread = [&](const DeviceView& one) {
    return !view.has_result(kMr.name, one.name);
  };
  const bool lacks_some = view.devices.empty() || std::ranges::any_of(view.devices, is_unread);
  if (ranked.empty())
    return remark(lacks_some ? "MRs are not read, or not on every device."
                             : "No MR has been seen for a minute yet.");
  std::vector<PageRow> rows;
  for (const auto& [counts, holder] : ranked) {
    if (rows.size() == kOldHoldersShown) break;
    PageRow& row = rows.emplace_back(owner_cells(*holder));
    for (std::size_t at = 0; at < counts.size(); ++at) {
      row.push_back(number_cell(fmt::format("Over {}", kAgeSteps[counts.size() - 1 - at].name),
                                std::to_string(counts[at]), counts[at] == 0));
    }
    row.push_back(number_cell("All MRs", format_count(*holder->amount("mr"))));
  }
  return table_card(rows) + remark("An age counts from when the exporter first saw the MR.");
}

}  // namespace rdma
