#include "findings/kind.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

constexpr Duration kRateWindow = std::chrono::minutes(5);

struct RateUnit {
  double seconds;
  const char* name;
};
constexpr RateUnit kEachSecond{1, "a second"};
constexpr RateUnit kEachMinute{60, "a minute"};

// A history shorter than the window counts as if its start had been quiet.
void judge_rise(Inquiry& inquiry, const DeviceView& device, const Counter& counter, RateUnit unit) {
  const HistoryKey key =
      inquiry.key(device.name, counter.port.value_or(0), counter.name, counter.netdev);
  const double risen = inquiry.history.rise(key, counter.value, kRateWindow);
  const double rate = risen / Seconds(kRateWindow).count() * unit.seconds;
  if (rate <= inquiry.threshold) return;
  const std::string port = counter.port ? std::to_string(*counter.port) : "";
  inquiry.report(
      {{Part::device, device.name},
       {Part::port, port},
       {Part::counter, counter.name},
       {Part::netdev, counter.netdev}},
      rate,
      fmt::format("{} rises by {:.{}f} {} on {}{}.", counter.name, rate, rate < 10 ? 1 : 0,
                  unit.name, port.empty() ? "" : "port " + port + " of ", device.name),
      fmt::format("It has risen by {:.0f} in the last 5 minutes, to {:.0f}.", risen,
                  counter.value));
}

auto rising(std::vector<Meaning> events, RateUnit unit) {
  return [events = std::move(events), unit](Inquiry& inquiry) {
    for (const DeviceView& device : inquiry.view.devices) {
      for (const Counter& counter : device.counters) {
        if (counter.event && std::ranges::count(events, *counter.event) > 0)
          judge_rise(inquiry, device, counter, unit);
      }
    }
  };
}

std::string text_of_rise(RateUnit unit) {
  return joined("{{ $labels.counter }} rises by {{ $value | humanize }} ", unit.name,
                " on {{ with $labels.port }}port {{ . }} of {{ end }}{{ $labels.device }} on {{ "
                "$labels.instance }}.");
}

// port_xmit_wait fills up on any busy port.
bool counts_errors(std::string_view counter) {
  return std::ranges::any_of(
      std::array{"error", "errors", "recovery", "downed", "discards", "dropped"},
      [&](const char* end) { return counter.ends_with(end); });
}

void find_saturated_counters(Inquiry& inquiry) {
  for (const DevicePort& one : physical_ports(inquiry)) {
    std::vector<std::string_view> full;
    for (const Counter& counter : one.device.counters) {
      if (counter.type == Counter::Type::is_saturated && counter.value == 1 &&
          counter.port == one.port.number && counts_errors(counter.name)) {
        full.emplace_back(counter.name);
      }
    }
    if (full.empty() || !one.port.is_active()) continue;
    inquiry
        .report(
            one.about(), static_cast<double>(full.size()),
            one.name() + " has had more errors than its counters can hold.",
            fmt::format("These have stopped at their highest value: {}.", fmt::join(full, ", ")))
        .hides = "further errors";
  }
}

}  // namespace

FindingKinds kinds_of_port_errors() {
  using enum Meaning;
  const char* const show_counters =
      "rdma-resource-exporter show counters --device $DEV --port $PORT";
  return {
      {.name = "port_link_errors",
       .severity = Severity::warning,
       .find = rising({link_error}, kEachMinute),
       .threshold = {Threshold::Unit::count, 1, "errors a minute, over 5 minutes"},
       .meaning = "The link keeps having symbol, CRC or other errors.",
       .fix = "Suspect the cable or transceiver, and read the switch's end too.",
       .commands = show_counters,
       .alert = {"ports", "15m", "An RDMA link keeps corrupting data.", text_of_rise(kEachMinute),
                 "", Bridge::minutes}},
      {.name = "port_transport_errors",
       .severity = Severity::warning,
       .find = rising({retransmission, timeout, sequence_error, out_of_buffer, receive_drop},
                      kEachSecond),
       .threshold = {Threshold::Unit::count, 10, "events a second, over 5 minutes"},
       .meaning = "The port keeps having retransmissions, timeouts or drops. EFA, and RoCE without "
                  "PFC, may resend this much on a healthy, busy port; raise the threshold there.",
       .fix = "For out_of_buffer and RNR counters, have the receiver post more buffers. For the "
              "others, look for loss in the fabric.",
       .commands = show_counters,
       .alert = {"ports", "15m", "An RDMA port keeps losing or resending packets.",
                 text_of_rise(kEachSecond), "", Bridge::minutes}},
      {.name = "port_paused",
       .severity = Severity::warning,
       .find = rising({Meaning::pause}, kEachSecond),
       .threshold = {Threshold::Unit::count, 1000, "pause frames a second, over 5 minutes"},
       .meaning = "Flow control keeps pausing the port.",
       .fix = "For a tx_ counter this host cannot keep up, so check its PCIe link. For rx_, look "
              "for congestion in the fabric.",
       .commands = "cat /sys/class/infiniband/$DEV/device/current_link_{speed,width}",
       .alert = {"ports", "15m", "Flow control keeps pausing an RDMA port.",
                 text_of_rise(kEachSecond), "", Bridge::minutes}},
      {.name = "creations_refused",
       .severity = Severity::warning,
       .find = rising({refused_creation}, kEachMinute),
       .threshold = {Threshold::Unit::count, 1, "refusals a minute, over 5 minutes"},
       .meaning =
           "The device keeps refusing creations or registrations. Only some drivers count these.",
       .fix = "A limit of the firmware is the usual cause, so see who holds the most.",
       .commands = "rdma-resource-exporter show --device $DEV",
       .alert = {"ports", "10m", "An RDMA device keeps refusing to create objects.",
                 "{{ $labels.counter }} rises by {{ $value | humanize }} a minute on {{ "
                 "$labels.device }} on {{ $labels.instance }}.",
                 "", Bridge::minutes}},
      {.name = "port_counters_saturated",
       .severity = Severity::warning,
       .find = find_saturated_counters,
       .meaning = "An error counter of an active port has stopped at its highest value, so further "
                  "errors cannot be seen.",
       .fix = "Note the values, reset them with perfquery -R, and watch whether they rise again.",
       .commands = joined(show_counters, "\nperfquery -R -C $DEV -P $PORT"),
       .alert =
           {"ports", "30m", "Error counters of an RDMA port are full, and hide further errors.",
            joined(kPortOnHost,
                   " has error counters that have stopped at their highest value: {{ $value }}.")}},
  };
}

}  // namespace rdma
