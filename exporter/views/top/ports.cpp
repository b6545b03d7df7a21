#include "exporter/views/top/ports.hpp"

#include <algorithm>

#include "collectors/counters/vendors.hpp"
#include "netlink/names.hpp"

namespace rdma::topview {
namespace {

using Rate = std::optional<double>;

constexpr auto kTrafficColumns = std::to_array<std::pair<Counter::Source, std::string_view>>({
    {Counter::Source::receive_bytes, "rx"},
    {Counter::Source::transmit_bytes, "tx"},
    {Counter::Source::receive_packets, "rx_pkt"},
    {Counter::Source::transmit_packets, "tx_pkt"},
});

constexpr std::array kErrors = {Meaning::timeout,       Meaning::sequence_error,
                                Meaning::out_of_buffer, Meaning::receive_drop,
                                Meaning::link_error,    Meaning::link_down};

// A rate made of several. An unknown part must neither hide the others' events nor pass for none.
class EventRate {
 public:
  void raise_to(const EventRate& part) { merge(part, std::max(rate_, part.rate_)); }
  void add(const EventRate& part) {
    merge(part, part.rate_ ? rate_.value_or(0) + *part.rate_ : rate_);
  }
  Rate value() const { return has_gap_ && rate_ == 0.0 ? std::nullopt : rate_; }

  static EventRate of(Rate rate) {
    EventRate one;
    one.rate_ = rate;
    one.has_gap_ = !rate;
    return one;
  }

 private:
  void merge(const EventRate& part, Rate rate) {
    rate_ = rate;
    has_gap_ = has_gap_ || part.has_gap_;
  }

  Rate rate_;
  bool has_gap_ = false;
};

struct PortRates {
  std::map<Counter::Source, Rate> traffic;
  std::map<Meaning, std::map<std::string, EventRate>> events;  // by netdev; the driver's has none

  // Counters of one event can overlap, so the largest counts. Only a bond's links add up.
  EventRate event(Meaning meaning) const {
    EventRate of_links;
    EventRate largest;
    if (const auto found = events.find(meaning); found != events.end()) {
      for (const auto& [netdev, rate] : found->second)
        (netdev.empty() ? largest : of_links).add(rate);
    }
    largest.raise_to(of_links);
    return largest;
  }
};

// Events of the whole device go to its only port, or else to the entry without a port.
std::map<std::optional<std::uint32_t>, PortRates> rates_by_port(const DeviceView& device,
                                                                const Rates& rates) {
  std::map<std::optional<std::uint32_t>, PortRates> ports;
  for (const std::uint32_t number : device.port_numbers) ports[number];
  for (const Counter& counter : device.counters) {
    if (counter.type != Counter::Type::total) continue;
    auto port = counter.port;
    if (!port && device.port_numbers.size() == 1) port = device.port_numbers.front();
    if (counter.name.empty()) {
      ports[port].traffic[counter.source] = rates.of(device, counter);
    } else if (const auto meaning = event_of(counter); meaning && is_event(meaning)) {
      ports[port].events[*meaning][counter.netdev].raise_to(
          EventRate::of(rates.of(device, counter)));
    }
  }
  return ports;
}

Value event_value(const EventRate& rate, Tone tone) {
  return {rate.value(), "", rate.value() > 0.0 ? tone : Tone::plain};
}

void put_events(const PortRates& rates, Row& row) {
  row["retx"] = event_value(rates.event(Meaning::retransmission), Tone::warning);
  row["cnp"] = event_value(rates.event(Meaning::congestion_notification), Tone::plain);
  row["pause"] = event_value(rates.event(Meaning::pause), Tone::plain);
  EventRate errors;
  Rate highest = 0;
  for (const Meaning meaning : kErrors) {
    const EventRate rate = rates.event(meaning);
    errors.add(rate);
    if (rate.value() <= highest) continue;
    highest = rate.value();
    row["cause"] = {{}, std::string(name_of(meaning)), Tone::bad};
  }
  row["error"] = event_value(errors, Tone::bad);
}

void put_link(const PortView& port, Row& row) {
  row["state"] = {
      {}, nldev::port_state_name(port.state), port.is_active() ? Tone::good : Tone::warning};
  row["rate"].number = port.bytes_per_second;
  const Rate received = row["rx"].number;
  const Rate sent = row["tx"].number;
  if (!received || !sent || port.bytes_per_second.value_or(0) <= 0) return;
  // A link is full duplex, so the busier direction says how full it is.
  const double share = std::max(*received, *sent) / port.bytes_per_second.value_or(1);
  row["util"] = {share, "", share >= kHighUse ? Tone::warning : Tone::plain};
}

// A port without any traffic counter adds nothing: an SMI plane's traffic is counted by its parent.
// One that counts packets and no bytes makes the total of bytes unknown.
void add_to_total(const PortRates& rates, Row& total) {
  if (rates.traffic.empty()) return;
  for (const auto& [source, column] : kTrafficColumns) {
    Rate& sum = total.try_emplace(column, Value{0}).first->second.number;
    const Rate more = rates.traffic.contains(source) ? rates.traffic.at(source) : std::nullopt;
    sum = sum && more ? Rate(*sum + *more) : std::nullopt;
  }
}

Row port_row(std::string name, const PortView* port, const PortRates& rates) {
  Row row = {{"port", {{}, std::move(name)}}};
  for (const auto& [source, column] : kTrafficColumns) {
    if (rates.traffic.contains(source)) row[column].number = rates.traffic.at(source);
  }
  put_events(rates, row);
  if (port != nullptr) put_link(*port, row);
  return row;
}

bool has_unread_traffic(const HostView& view) {
  return std::ranges::any_of(view.faults, [](const Fault& fault) {
    return (fault.collector == collector::kPortCounters ||
            fault.collector == collector::kHwCounters) &&
           !fault.is_partial && !fault.is_absent_feature();
  });
}

}  // namespace

PortTable port_table(const HostView& view, const Rates& rates, const Selection& selection) {
  PortTable table;
  for (const DeviceView& device : view.devices) {
    for (const auto& [number, of_port] : rates_by_port(device, rates)) {
      const bool is_named = std::ranges::count(selection.ports, number.value_or(UINT32_MAX)) > 0;
      if (!is_named && !selection.ports.empty()) continue;
      const auto found =
          std::ranges::find(device.ports, number.value_or(UINT32_MAX), &PortView::number);
      const PortView* const port = found != device.ports.end() ? &*found : nullptr;
      Row row =
          port_row(device.name + (number ? "/" + std::to_string(*number) : ""), port, of_port);
      if (port == nullptr || !port->is_representor) {
        add_to_total(of_port, table.total);
      } else if (!is_named && !row.contains("cause")) {
        ++table.representors;
        continue;
      }
      table.rows.push_back(std::move(row));
    }
  }
  if (has_unread_traffic(view)) table.total.clear();
  table.total["port"] = {{}, "total", Tone::strong};
  return table;
}

}  // namespace rdma::topview
