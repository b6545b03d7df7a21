#pragma once

#include "exporter/views/finding_fields.hpp"
#include "findings/journal/journal.hpp"

namespace rdma {

template <typename Archive>
void fields(Archive& json, JournalEntry& entry) {
  json("seconds", entry.time);
  json("kind", entry.kind);
  severity_field(json, entry.severity);
  json("device", entry.device);
  json("peer", entry.peer);
  json("text", entry.text);
  json("details", entry.details);
  json("count", entry.count);
  json("last_seconds", entry.last_time);
}

}  // namespace rdma
