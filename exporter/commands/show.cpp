#include <fmt/format.h>

#include <thread>
#include <utility>

#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/listing.hpp"
#include "exporter/commands/source.hpp"
#include "exporter/views/json.hpp"
#include "exporter/views/overview_text.hpp"

namespace rdma {
namespace {

constexpr std::size_t kOutputChunkBytes = 65536;

CollectorSet collectors_named(std::initializer_list<std::string_view> names) {
  CollectorSet collectors;
  for (const std::string_view name : names) collectors.insert(find_collector(name));
  return collectors;
}

// The collectors without which the answer is incomplete.
CollectorSet essential_collectors(const std::string& kind) {
  if (kind == kCountersKind) {
    return collectors_named({"port_counters", "hw_counters", "netdev", "qp_counters"});
  }
  if (!kind.empty()) return collectors_named({kind});
  CollectorSet collectors = collectors_named({"summary"});
  for (const nldev::Table* table : nldev::kTables) collectors.insert(find_collector(table->name));
  return collectors;
}

// Shows one view after another.
class Viewer {
 public:
  explicit Viewer(const Options& options)
      : options_(options), choice_{options.kind, options.selection, options.keys} {}

  // False if something is missing from the answer.
  bool show_frame(HostView view, const std::string& title) {
    const bool has_owners = options_.kind.empty() || !devx_kind().empty();
    if (has_owners) view = with_untracked_objects(std::move(view), options_);
    if (std::exchange(is_first_frame_, false)) {
      if (const auto known = check_devices(view, options_.selection); !known) {
        quit_with_error(kExitUsage, known.error().message);
      }
      warn_of_idle_flags(view, options_);
      if (options_.watch && options_.kind.empty()) growth_.emplace(view);
    }
    if (options_.watch && !options_.json) {
      if (terminal_.is_interactive) write(kClearScreen);
      write(terminal_.painted(title, Tone::faint) + "\n");
    }
    if (options_.kind.empty()) {
      show_overview(view);
    } else {
      show_objects(view);
    }
    if (options_.watch && !options_.json && !terminal_.is_interactive) write("\n");
    flush();
    if (options_.kind.empty() && !options_.json) {
      for (const std::string& note : view.disagreements()) complain(note);
    }
    report_devx_objects(view);
    const bool has_all_objects = report_gaps(view);
    return report_hidden_owners(view) && has_all_objects;
  }

 private:
  void write(std::string_view text) {
    pending_ += text;
    if (pending_.size() >= kOutputChunkBytes) flush();
  }

  void flush() {
    if (!write_output(pending_)) quit(EXIT_SUCCESS);
    pending_.clear();
  }

  void show_overview(const HostView& view) {
    const Selection& selection = options_.selection;
    std::vector<const Holder*> holders = view.ranked_holders();
    std::erase_if(holders, [&](const Holder* one) { return !selection.matches(one->owner); });
    const std::size_t top = top_of(options_);
    const Growth* const growth = options_.watch ? &*growth_ : nullptr;
    write(options_.json ? overview_json(view, holders, top, growth)
                        : render_overview(view, holders, top, growth, terminal_));
  }

  void show_objects(const HostView& view) {
    const ObjectList objects(view, choice_);
    if ((options_.keys || options_.selection.names_keys()) && objects.are_keys_withheld()) {
      quit_with_error(kExitFailure,
                      options_.replay.empty()
                          ? "the kernel shows keys only with CAP_NET_ADMIN; run this as root"
                          : "a capture holds no keys");
    }
    if (options_.json) {
      return write_objects_json(view, options_.kind, objects,
                                std::bind_front(&Viewer::write, this));
    }
    TableLayout layout(terminal_);
    std::int64_t rows = 0;
    objects.each([&](const ObjectRow& row) {
      layout.measure(cells_of(row, terminal_));
      ++rows;
    });
    write(layout.heading());
    objects.each([&](const ObjectRow& row) { write(layout.line(cells_of(row, terminal_))); });
    if (!first_rows_) first_rows_ = rows;
    // Last, where it stays in sight below a table that is longer than the screen.
    if (options_.watch) {
      write(fmt::format("{} rows ({:+})\n", rows, rows - *first_rows_));
    } else if (rows == 0 && terminal_.is_interactive) {
      write("None.\n");
    }
  }

  // What is called so when it is made through DEVX.
  std::string devx_kind() const { return std::string(kind_of_object(options_.kind).devx_twin); }

  void report_devx_objects(const HostView& view) const {
    for (const Holder* holder : view.ranked_holders()) {
      const auto held = holder->untracked.find(devx_kind());
      if (held == holder->untracked.end() || !options_.selection.matches(holder->owner)) continue;
      complain(fmt::format("{}: {} also holds {} {} objects, which the kernel does not list",
                           holder->device, holder->owner.description(), held->second, held->first));
    }
  }

  bool report_gaps(const HostView& view) const {
    const CollectorSet essential = essential_collectors(options_.kind);
    const bool is_one_table = nldev::find_table(options_.kind) != nullptr;
    bool is_complete = view.found_devices;
    for (const Fault& fault : view.faults) {
      if (fault.is_absent_feature() && fault.collector != options_.kind) continue;
      complain(fault.description());
      const CollectorSpec* const spec = find_collector(fault.collector);
      if (!fault.is_partial && (essential.contains(spec) || !spec->is_optional()))
        is_complete = false;
    }
    for (const DeviceView& device : view.devices) {
      const auto collector = is_one_table ? options_.kind : "summary";
      if (options_.kind == kCountersKind || view.has_result(collector, device.name) ||
          view.fault_of(collector, device.name) != nullptr) {
        continue;
      }
      complain(device.name + " is not known to RDMA netlink, so its objects cannot be seen");
      is_complete = false;
    }
    return is_complete;
  }

  bool report_hidden_owners(const HostView& view) const {
    if (!options_.selection.names_processes()) return true;
    bool is_complete = true;
    for (const Holder* holder : view.ranked_holders()) {
      if (!options_.selection.cannot_judge(holder->owner)) continue;
      complain(Selection::sentence_of_doubt(holder->device, holder->owner));
      is_complete = false;
    }
    return is_complete;
  }

  const Options& options_;
  const ObjectList::Choice choice_;
  const Terminal terminal_ = terminal_of_output();
  std::string pending_;
  bool is_first_frame_ = true;
  std::optional<Growth> growth_;
  std::optional<std::int64_t> first_rows_;
};

bool watch(Source& source, Scraper& scraper, const CollectorSet& only, const Options& options) {
  Viewer viewer(options);
  const Duration interval = options.interval.value_or(kWatchInterval);
  const Time began = source.host()->now();
  Player* const player = source.player();
  for (std::size_t frame = 1;; ++frame) {
    const std::string title =
        fmt::format("{}Growth over {:.0f} s is in brackets", player != nullptr ? "Replay. " : "",
                    Seconds(source.host()->now() - began).count());
    const bool is_complete =
        viewer.show_frame(scraper.scrape({.only = only, .outwaits_slow_runs = true}), title);
    if (frame == options.count || (player != nullptr && !player->advance())) return is_complete;
    std::this_thread::sleep_for(interval);
  }
}

}  // namespace

void show(Options options) {
  if (options.kind == kLeaksKind) show_leaks(std::move(options));
  if (options.kind == kFailuresKind) show_failures(std::move(options));
  if (options.kind == kConnectionsKind) show_connections(std::move(options));
  if (options.kind == kFindingsKind) show_findings(std::move(options));
  Source source(options);
  CollectorSet only = essential_collectors(options.kind);
  if (options.kind.empty()) {
    options.scraper.enabled.insert(find_collector(collector::kSummary));
    only.merge(collectors_named({"limits", "info", "ports", kUntracked}));
  } else if (options.kind == kCountersKind) {
    // Metrics have only the congestion statistics, to bound their number. Here nothing is left out.
    options.scraper.settings.wants_extra_netdev_statistic = [](std::string_view) { return true; };
  } else {
    options.scraper.model.listed_kind = options.kind;
    options.scraper.enabled.insert(find_collector(options.kind));
  }
  only.insert(find_collector(collector::kProcess));
  if (options.selection.names_processes())
    options.scraper.enabled.insert(find_collector(collector::kProcess));
  Scraper scraper = make_command_scraper(source, options);
  if (source.player() != nullptr && !options.json) complain(source.replay_notice());
  const bool is_complete = options.watch
                               ? watch(source, scraper, only, options)
                               : Viewer(options).show_frame(source.latest(scraper, only), "");
  quit(is_complete ? EXIT_SUCCESS : kExitFailure);
}

}  // namespace rdma
