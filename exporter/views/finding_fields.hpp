#pragma once

#include "base/strings.hpp"
#include "exporter/views/json_archive.hpp"
#include "findings/finding.hpp"

namespace rdma {

// As everywhere in JSON, a port and a pid are numbers.
template <typename Archive>
void fields_of_subject(Archive& json, About& about) {
  for (std::size_t at = 0; at < kPartNames.size(); ++at) {
    const auto part = static_cast<Part>(at);
    const std::string name(kPartNames[at]);
    if (!json.has(name, about.contains(part))) continue;
    if (part == Part::port || part == Part::pid) {
      std::uint64_t number = parse_number(about[part]).value_or(0);
      json(name, number);
      about[part] = std::to_string(number);
    } else {
      json(name, about[part]);
    }
  }
}

template <typename Archive>
void severity_field(Archive& json, Severity& severity) {
  std::string name(name_of(severity));
  json("severity", name);
  const auto* const known = std::ranges::find(kSeverityNames, name);
  if (known == kSeverityNames.end()) throw std::out_of_range("no such severity");
  severity = static_cast<Severity>(known - kSeverityNames.begin());
}

template <typename Archive>
void fields(Archive& json, Finding& finding) {
  json("finding", finding.kind);
  severity_field(json, finding.severity);
  fields_of_subject(json, finding.about);
  json("value", finding.value);
  json("since_seconds", Whole{finding.since_seconds});
  json("summary", finding.summary);
  json("evidence", finding.evidence);
  json("fix", finding.fix);
  if (json.has("hides", finding.is_blind_spot())) json("hides", finding.hides);
  json("process", finding.process);
}

}  // namespace rdma
