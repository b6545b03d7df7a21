#include "model/leaks/gaps.hpp"

#include <algorithm>

#include "model/leaks/policy.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxGaps = 32;

}  // namespace

void Gaps::add_walk(std::uint32_t before, std::uint32_t now, std::uint32_t last_birth,
                    double window) {
  if (before == 0 || now <= before) return;
  const std::uint32_t step = now - before;
  const double longest_step =
      std::max(kLeakPolicy.least_gap * window, kLeakPolicy.least_gap_in_steps * usual_step_);
  if (usual_step_ == 0 || step <= longest_step) {
    usual_step_ = step;
    return;
  }
  gaps_.push_back({now, std::max(now, last_birth), usual_step_, step - usual_step_});
  if (gaps_.size() > kMaxGaps) gaps_.pop_front();
  // If such steps go on, they become the usual ones.
  usual_step_ *= 2;
}

double Gaps::unwatched_since(std::uint32_t time) const {
  double sum = 0;
  for (const Gap& gap : gaps_) sum += std::clamp(1.0 * gap.end - time, 0.0, 1.0 * gap.unwatched);
  return sum;
}

double Gaps::counted_share(std::uint32_t first_seen) const {
  for (const Gap& gap : gaps_) {
    if (first_seen >= gap.end && first_seen <= gap.last_birth) {
      return gap.counted / (1.0 * gap.counted + gap.unwatched);
    }
  }
  return 1;
}

void Gaps::save(ArchiveWriter& archive) const {
  archive(usual_step_, gaps_.size());
  for (const Gap& gap : gaps_) archive(gap.end, gap.last_birth, gap.counted, gap.unwatched);
}

void Gaps::load(ArchiveReader& archive) {
  archive(usual_step_);
  const auto count = archive.next<std::size_t>();
  ArchiveReader::require(count <= kMaxGaps);
  gaps_.resize(count);
  std::uint32_t previous_end = 0;
  for (Gap& gap : gaps_) {
    archive(gap.end, gap.last_birth, gap.counted, gap.unwatched);
    ArchiveReader::require(gap.counted > 0 && 1.0 * gap.end - gap.unwatched >= previous_end);
    previous_end = gap.end;
  }
}

}  // namespace rdma
