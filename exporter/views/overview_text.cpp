#include "exporter/views/overview_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/printable.hpp"
#include "exporter/formats/table.hpp"
#include "exporter/views/selection.hpp"
#include "netlink/names.hpp"

namespace rdma {
namespace {

Tone tone_of_use(const Use& use) {
  if (use.fraction() >= kCriticalUse) return Tone::bad;
  return use.fraction() >= kHighUse ? Tone::warning : Tone::plain;
}

class OverviewText {
 public:
  OverviewText(const Growth* growth, const Terminal& terminal)
      : growth_(growth), terminal_(terminal) {}

  Cells device_row(const DeviceView& device) const {
    Cells row = {{"device", device.name}, ports_cell(device)};
    for (const Use& use : device.uses) {
      std::string text = use.current ? amount(use.resource, *use.current) : "?";
      if (use.is_in_bytes() && device.unsized_mrs() > 0) text += "+";
      if (use.limit()) text += "/" + amount(use.resource, *use.limit());
      if (use.is_bound_by_ceiling()) text += "*";
      if (growth_ != nullptr) text += change(use.resource, growth_->of(device, use));
      row.push_back({use.resource, text, true, tone_of_use(use)});
    }
    if (const Use* const use = device.fullest()) {
      row.push_back({"fullest", use->resource + " " + format_percent(*use->fraction()), false,
                     tone_of_use(*use)});
    }
    return row;
  }

  Cells holder_row(const Holder& holder) const {
    Cells row = {{"device", holder.device}, {"pid", std::to_string(holder.owner.id.pid), true}};
    for (const auto resource : held_resources()) row.push_back(held_cell(holder, resource));
    for (const auto& [kind, count] : holder.untracked)
      row.push_back({printable(kind), std::to_string(count), true});
    row.insert(row.end(),
               {{"comm", holder.owner.comm}, {"workload", holder.owner.workload_title()}});
    return row;
  }

 private:
  static Cell ports_cell(const DeviceView& device) {
    Cell cell{"ports", "", false, Tone::good};
    for (const PortView& port : device.ports) {
      cell.text +=
          (cell.text.empty() ? "" : ",") + (port.state ? nldev::port_state_name(port.state) : "?");
      if (!port.is_active()) cell.tone = Tone::warning;
    }
    return cell;
  }

  Cell held_cell(const Holder& holder, std::string_view name) const {
    const std::string resource(name);
    if (!holder.amount(resource)) return {resource, "", true};
    const auto gained = growth_ != nullptr ? growth_->of(holder, resource) : std::nullopt;
    const double held = *holder.amount(resource);
    const Tone tone = held == 0 ? Tone::faint : Tone::plain;
    const char* const mark = resource == kMrBytes && holder.unsized_mrs() > 0 ? "+" : "";
    return {resource, amount(resource, held) + mark + change(resource, gained), true,
            gained > 0.0 ? Tone::warning : tone};
  }

  std::string amount(const std::string& resource, double value) const {
    return resource == kMrBytes ? terminal_.bytes(value) : format_count(value);
  }

  std::string change(const std::string& resource, std::optional<double> gained) const {
    if (gained.value_or(0) == 0) return {};
    return fmt::format("({}{})", *gained > 0 ? "+" : "", amount(resource, *gained));
  }

  const Growth* growth_;
  const Terminal& terminal_;
};

bool has_ceiling(const DeviceView& device) {
  return std::any_of(device.uses.begin(), device.uses.end(),
                     std::mem_fn(&Use::is_bound_by_ceiling));
}

}  // namespace

std::string render_overview(const HostView& view, const std::vector<const Holder*>& holders,
                            std::size_t top, const Growth* growth, const Terminal& terminal) {
  if (view.devices.empty() && !view.excluded_devices.empty()) return "Every device is excluded.\n";
  if (view.devices.empty()) return view.found_devices ? "No RDMA devices.\n" : "";
  const OverviewText text(growth, terminal);
  std::vector<Cells> devices;
  for (const DeviceView& device : view.devices) devices.push_back(text.device_row(device));
  std::string out = render_table(devices, terminal);
  if (std::any_of(view.devices.begin(), view.devices.end(), has_ceiling)) {
    out += terminal.painted("* a ceiling, not the device's max", Tone::faint) + "\n";
  }
  if (view.has_unsized_mrs()) out += terminal.painted(kUnsizedNote, Tone::faint) + "\n";

  std::vector<Cells> rows;
  for (const Holder* holder : holders) {
    if (rows.size() < top) rows.push_back(text.holder_row(*holder));
  }
  if (!rows.empty()) out += "\n" + render_table(rows, terminal);
  if (const std::size_t rest = holders.size() - rows.size(); rest > 0) {
    out += terminal.painted(fmt::format("and {} more (--top)", rest), Tone::faint) + "\n";
  }
  if (view.may_hide_devx_objects()) out += terminal.painted(kDevxNote, Tone::faint) + "\n";
  return out;
}

}  // namespace rdma
