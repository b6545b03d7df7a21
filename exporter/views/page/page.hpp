#pragma once

#include "exporter/views/journal_report.hpp"

namespace rdma {

struct PageContext {
  std::string metrics_path;
  std::string host_name;
  std::string replay_notice;  // empty for a live host
  bool is_paused = false;
  JournalReport journal;
};

// A whole HTML document that needs no script and no other file.
std::string render_page(const JudgedView& view, const PageContext& context);

}  // namespace rdma
