#include "collectors/processes/schedulers.hpp"

#include <re2/re2.h>

#include <array>

#include "base/strings.hpp"

namespace rdma {
namespace {

// The first group is the job, and the second is its index in an array, if any.
struct Layout {
  std::string_view marker;  // spares other hosts the compiling of the pattern
  re2::LazyRE2 pattern;
};

// docs/owners.md gives an example and the source of each.
const std::array<Layout, 10> kLayouts = {{
    {".service/job", {R"(\.service/job(?:id|s)/(\d+)(?:\[(\d+)\])?(?:[./]|$))"}},
    {"/pbs", {R"(/pbs\w*\.slice/pbs\w*-(\d+)(?:\\x5b(\d+)\\x5d)?\.)"}},
    {"/pbs", {R"(/pbs(?:pro|_jobs)/(\d+)(?:\[(\d+)\])?(?:[./]|$))"}},
    {"/torque/", {R"(/torque/(\d+)(?:\[(\d+)\])?(?:[./]|$))"}},
    {"/lsf/", {R"(/lsf/[^/]+/job\.(\d+)(?:\[(\d+)\])?(?:[./]|$))"}},
    {"shell-", {R"(/(?:imp-)?shell-\d+-(f[1-9A-Za-z]+)()\.service(?:/|$))"}},
    {"-jobs.slice/", {R"(/[og]cs\w*-jobs\.slice/(?:[^/]+\.slice/)?[og]cs\w*\.(\d+)()[.-])"}},
    {"/UGE/", {R"(/UGE/(\d+)()\.\d)"}},
    {"/sge/", {R"(/sge/(\d+)()\.\d)"}},
    // A site chooses the base cgroup, and the leaf is the execute directory and the slot.
    {"condor",
     {R"((?:/htcondor(?:\.slice)?/[^/]*?|/[^/]*condor[^/]*?)_((?:slot|backfill)\d+(?:_\d+)?(?:@[^/]+?)?)()(?:\.slice|\.scope)?(?:/|$))"}},
}};

re2::StringPiece piece_of(std::string_view text) { return {text.data(), text.size()}; }

// Flux shows a job's number in base 58, and also takes it in decimal.
std::string flux_name_of(std::uint64_t number) {
  constexpr std::string_view kDigits = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
  std::string digits;
  for (; number > 0; number /= kDigits.size())
    digits.insert(0, 1, kDigits[number % kDigits.size()]);
  return "f" + digits;
}

}  // namespace

bool names_job(const std::string& typed, std::string_view job) {
  const auto number = parse_number(typed);
  return typed == job || job.starts_with(typed + "[") || job.starts_with(typed + "@") ||
         (number && job == flux_name_of(*number));
}

std::string job_of_other_scheduler(std::string_view path) {
  std::string outermost;
  const char* outermost_at = nullptr;
  for (const Layout& layout : kLayouts) {
    re2::StringPiece job;
    std::string index;
    if (path.find(layout.marker) == std::string_view::npos ||
        !RE2::PartialMatch(piece_of(path), *layout.pattern, &job, &index)) {
      continue;
    }
    // A job can name the cgroups below its own.
    if (outermost_at != nullptr && outermost_at < job.data()) continue;
    outermost_at = job.data();
    outermost.assign(job.data(), job.size());
    if (!index.empty()) outermost += "[" + index + "]";
  }
  return outermost;
}

std::string job_as_typed(std::string_view text) {
  // PBS_JOBID ends in the server's name, and a whole array has empty brackets.
  static const RE2 numbered(R"((\d+)(?:\[\]|(\[\d+\]))?(?:\.[A-Za-z].*)?)");
  static const RE2 flux("(?:f|ƒ)([1-9A-HJ-NP-Za-km-z]+)");
  static const RE2 slot(R"((?:slot|backfill)\d+(?:_\d+)?(?:@.+)?)");
  static const RE2 slurm_step(R"(.*\.(?:batch|extern|interactive))");
  if (RE2::FullMatch(piece_of(text), slurm_step)) return "";
  std::string job;
  std::string index;
  if (RE2::FullMatch(piece_of(text), numbered, &job, &index)) return job + index;
  if (RE2::FullMatch(piece_of(text), flux, &job)) return "f" + job;
  return RE2::FullMatch(piece_of(text), slot) ? std::string(text) : "";
}

}  // namespace rdma
