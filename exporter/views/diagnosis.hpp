#pragma once

#include "findings/finding.hpp"

namespace rdma {

// One line of `doctor`: a finding, or something that it has looked at and found well.
struct Diagnosis {
  Finding::Level level = Finding::Level::ok;
  std::string subject;
  std::string seen;
  std::string lost;
  std::string fix;

  std::string_view level_name() const;
};

// All but tracing.
std::vector<Diagnosis> diagnose(const JudgedView& view);
// `whose` names the process that traces, such as "the running exporter".
std::vector<Diagnosis> diagnose_tracing(const std::vector<TraceFeature>& features,
                                        const std::string& whose);

}  // namespace rdma
