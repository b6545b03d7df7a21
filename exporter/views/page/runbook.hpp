#pragma once

#include "findings/kind.hpp"

namespace rdma {

inline constexpr std::string_view kRunbookPath = "/runbook";

// An entry for each kind of finding, as a whole HTML document.
std::string render_runbook();
std::string runbook_anchor(const FindingKind& kind);
// The text of an entry but for its commands, with `code` in backquotes.
std::vector<std::string> runbook_paragraphs(const FindingKind& kind);
inline constexpr std::string_view kRunbookLead =
    "Run the commands on the finding's host, with `DEV`, `PORT`, `PID` and `CGROUP` from its "
    "labels. In a container, run the exporter's commands there. `rdma-resource-exporter show "
    "findings` gives each finding's evidence.";

}  // namespace rdma
