#include "findings/kind.hpp"

#include <cctype>

#include "base/strings.hpp"

namespace rdma {
namespace {

std::string capitalised(std::string_view words) {
  std::string text(words);
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string letters_of(std::string_view name) {
  std::string letters = lowercase(trim(name));
  std::erase_if(letters, [](char c) { return c == '_' || c == '-'; });
  return letters.starts_with("rdma") ? letters.substr(4) : letters;
}

}  // namespace

Finding& Inquiry::report(About about, double value, std::string summary, std::string evidence) {
  std::erase_if(about, [](const auto& part) { return part.second.empty(); });
  return found.emplace_back(Finding{kind.name, kind.severity, std::move(about), value,
                                    std::move(summary), std::move(evidence), kind.fix});
}

Finding& Inquiry::report_blind_spot(About about, BlindSpot spot) {
  Finding& finding =
      report(std::move(about), 1, spot.lead + spot.seen + ".", "Not seen: " + spot.hides + ".");
  finding.hides = std::move(spot.hides);
  finding.level = spot.level;
  finding.seen = std::move(spot.seen);
  if (!spot.fix.empty()) finding.fix = std::move(spot.fix);
  return finding;
}

std::string FindingKind::alert_name() const {
  std::string joined = "Rdma";
  for (const std::string_view word : split(name, '_')) joined += capitalised(word);
  return joined;
}

const FindingKinds& all_finding_kinds() {
  static const FindingKinds all = [] {
    FindingKinds kinds;
    for (const auto make : makers_of_kinds()) std::ranges::move(make(), std::back_inserter(kinds));
    return kinds;
  }();
  return all;
}

const FindingKind* find_kind(std::string_view name) {
  const std::string letters = letters_of(name);
  for (const FindingKind& kind : all_finding_kinds()) {
    if (letters_of(kind.name) == letters) return &kind;
  }
  return nullptr;
}

About about_owner(const Owner& owner) {
  const Workload& work = owner.workload();
  return {{Part::pid, std::to_string(owner.id.pid)}, {Part::comm, owner.comm},
          {Part::workload, owner.workload_name()},   {Part::hpc_job, work.hpc_job},
          {Part::name_space, work.name_space},       {Part::pod, work.pod}};
}

}  // namespace rdma
