#include "exporter/views/page/parts.hpp"
#include "findings/subjects.hpp"
#include "netlink/names.hpp"

namespace rdma {
namespace {

Html use_row(const Use& use, const DeviceView& device) {
  std::string figures = use.current ? amount_in_words(use.resource, *use.current) : "?";
  if (use.is_in_bytes() && device.unsized_mrs() > 0) figures += "+";
  if (use.limit()) figures += " / " + amount_in_words(use.resource, *use.limit());
  if (use.is_bound_by_ceiling()) figures += " (ceiling)";
  Html bar;
  std::string percent;
  const std::string tone = tone_of_share(use.fraction().value_or(0));
  if (const auto fraction = use.fraction()) {
    percent = format_percent(*fraction);
    const std::string width = fmt::format("width: max({:.2f}%, {}px)",
                                          std::min(*fraction, 1.0) * 100, *fraction > 0 ? 2 : 0);
    bar = styled("div", "bar " + (tone.empty() ? "used" : tone),
                 Html::element("div", {{"style", width}}, {}));
  }
  return Html::element("tr", Html::element("th", use.resource) + styled("td", "track", bar) +
                                 styled("td", tone.empty() ? "number" : "number " + tone, percent) +
                                 styled("td", "number", figures));
}

std::string joined_words(std::vector<std::string> words) {
  std::erase(words, "");
  return fmt::format("{}", fmt::join(words, " · "));
}

// A port that is active is good only while no finding speaks against it.
std::string tone_of_port(const DevicePort& one, const Findings& findings) {
  if (!one.port.is_active()) return "bad";
  const auto is_about_it = [&](const Finding& finding) {
    return finding.severity != Severity::info && finding.part(Part::device) == one.device.name &&
           finding.part(Part::port) == std::to_string(one.port.number);
  };
  return std::ranges::any_of(findings, is_about_it) ? "warning" : "good";
}

bool is_error_event(std::optional<Meaning> event) {
  return event && event != Meaning::congestion_notification && event != Meaning::ecn_mark &&
         event != Meaning::pause;
}

Html port_counters(const DevicePort& one) {
  using enum Counter::Source;
  std::map<Counter::Source, double> traffic;
  std::multimap<double, std::string, std::greater<>> errors;
  bool counts_errors = false;
  for (const Counter& counter : one.device.counters) {
    if (counter.port != one.port.number) continue;
    if (counter.source < port) traffic.try_emplace(counter.source, counter.value);
    counts_errors = counts_errors || is_error_event(counter.event);
    if (is_error_event(counter.event) && counter.value > 0)
      errors.emplace(counter.value, counter.name);
  }
  const auto moved = [&](const char* verb, Counter::Source bytes,
                         Counter::Source packets) -> std::string {
    if (traffic.contains(bytes)) return verb + format_bytes(traffic.at(bytes));
    return traffic.contains(packets) ? verb + counted(traffic.at(packets), "packet") : "";
  };
  std::vector<std::string> words = {moved("sent ", transmit_bytes, transmit_packets),
                                    moved("received ", receive_bytes, receive_packets)};
  if (errors.empty()) words.emplace_back(counts_errors ? "no errors" : "errors are not read");
  for (const auto& [count, name] : errors) words.push_back(name + " " + format_count(count));
  return styled("p", "counters", "In all: " + joined_words(std::move(words)));
}

Html port_lines(const DevicePort& one, const Findings& findings) {
  const PortView& port = one.port;
  const std::string rate =
      port.bytes_per_second ? fmt::format("{:g} Gb/s", *port.bytes_per_second * 8e-9) : "";
  const Html line =
      Html::element("p", Html(fmt::format("Port {} ", port.number)) +
                             styled("strong", tone_of_port(one, findings),
                                    port.state ? nldev::port_state_name(port.state) : "?") +
                             " " +
                             styled("span", "faint",
                                    joined_words({nldev::physical_state_name(port.physical_state),
                                                  rate, port.link_layer, port.netdev})));
  return port.is_representor ? line : line + port_counters(one);
}

Html device_card(const DeviceView& device, const Findings& findings) {
  const auto titled = [](const char* title, const std::string& text) {
    return text.empty() ? text : title + text;
  };
  const DeviceInfo info = device.info.value_or(DeviceInfo());
  Html content =
      Html::element("h3", device.name) +
      remark(joined_words({info.driver, titled("firmware ", info.firmware), info.pci_address,
                           titled("VF of ", info.parent), titled("namespace ", info.netns)}));
  for (const PortView& port : device.ports) content += port_lines({device, port}, findings);
  Html uses;
  for (const Use& use : device.uses) uses += use_row(use, device);
  return Html::element("div", {{"class", "card"}, {"id", "device-" + device.name}},
                       content + Html::element("table", uses));
}

}  // namespace

Html device_cards(const JudgedView& view) {
  if (!view.found_devices) return remark("The devices cannot be listed.");
  if (view.devices.empty())
    return remark(view.excluded_devices.empty() ? "This host has no RDMA device."
                                                : "Every device is excluded.");
  Html cards;
  for (const DeviceView& device : view.devices) cards += device_card(device, view.findings);
  return styled("div", "devices", cards);
}

}  // namespace rdma
