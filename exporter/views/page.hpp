#pragma once

#include "model/view.hpp"

namespace rdma {

struct PageContext {
  std::string metrics_path;
  std::string host_name;
  std::string replay_notice;  // empty for a live host
};

// A whole HTML document that needs no script and no other file.
std::string render_page(const HostView& view, const PageContext& context);

}  // namespace rdma
