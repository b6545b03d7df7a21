#include "findings/kind.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

double objects_of(const Holder& holder) {
  double objects = 0;
  for (const auto& [kind, holding] : holder.held)
    objects += holding ? static_cast<double>(holding->all.objects) : 0;
  return objects;
}

double objects_without_owner(const DeviceView& device) {
  const Holder* const unknown = device.holder(OwnerId());
  return unknown != nullptr ? objects_of(*unknown) : 0;
}

// hidepid leaves pids without names, and a foreign pid namespace leaves no pids at all.
double objects_of_hidden_owners(const HostView& view) {
  double objects = 0;
  for (const DeviceView& device : view.devices) {
    for (const Holder& holder : device.holders) {
      if (holder.owner.id.is_process() && holder.owner.comm.empty()) objects += objects_of(holder);
    }
    if (view.surroundings.is_in_hosts_pid_namespace != true)
      objects += objects_without_owner(device);
  }
  return objects;
}

void find_hidden_owners(Inquiry& inquiry) {
  const double objects = objects_of_hidden_owners(inquiry.view);
  if (objects == 0) return;
  inquiry
      .report_blind_spot(
          {}, {Finding::Level::unlisted, "The exporter cannot name the owners of ",
               counted(objects, "object"), "who holds them, their limits, and their leaks"})
      .value = objects;
}

void find_orphans(Inquiry& inquiry) {
  if (inquiry.view.surroundings.is_in_hosts_pid_namespace != true) return;
  for (const DeviceView& device : inquiry.view.devices) {
    const double objects = objects_without_owner(device);
    if (objects == 0) continue;
    inquiry
        .report_blind_spot(
            {{Part::device, device.name}},
            {Finding::Level::note, "", device.name + " has objects whose creator has exited",
             "their owner, which is shown as [unknown]"})
        .value = objects;
  }
}

}  // namespace

FindingKinds kinds_of_owners() {
  return {
      {.name = "exporter_blind",
       .severity = Severity::warning,
       .find = find_hidden_owners,
       .meaning = "Owners have no names, or are outside the exporter's pid namespace.",
       .fix = "Give the exporter the host's pid namespace, and a /proc without hidepid.",
       .commands = "rdma-resource-exporter doctor   # as the exporter's user",
       .alert = {"exporter", "15m", "The RDMA exporter cannot see who owns objects.",
                 "The exporter on {{ $labels.instance }} cannot name the owners of {{ $value | "
                 "humanize }} objects."}},
      {.name = "orphaned_objects",
       .severity = Severity::warning,
       .find = find_orphans,
       .meaning = "Objects that are in use have no known owner. Usually a child of a finished job "
                  "still has the device open.",
       .fix = "Find who still has the device open, with fuser -v /dev/infiniband/* as root, and "
              "end it or drain the node.",
       .commands = "find /proc/[0-9]*/fd -lname '/dev/infiniband/*' -printf '%h %l\\n'",
       .alert = {"exporter", "30m", "RDMA objects stay without an owner.",
                 "{{ $value | humanize }} objects on {{ $labels.device }} on {{ $labels.instance "
                 "}} have no known owner."},
       .topic = "owners"},
  };
}

}  // namespace rdma
