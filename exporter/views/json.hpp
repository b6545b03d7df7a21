#pragma once

#include "exporter/views/diagnosis.hpp"
#include "exporter/views/growth.hpp"
#include "exporter/views/objects.hpp"
#include "exporter/views/verdict.hpp"

// What --json writes: one line for each document. Users' scripts depend on these fields.
namespace rdma {

// `growth` may be null.
std::string overview_json(const HostView& view, const std::vector<const Holder*>& holders,
                          std::size_t top, const Growth* growth);
void write_objects_json(const HostView& view, const std::string& kind, const ObjectList& objects,
                        const std::function<void(std::string_view)>& write);
std::string verdict_json(const HostView& view, const Verdict& verdict);
std::string diagnosis_json(const HostView& view, const std::vector<Diagnosis>& findings);

}  // namespace rdma
