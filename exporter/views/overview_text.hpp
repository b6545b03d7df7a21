#pragma once

#include "exporter/formats/terminal.hpp"
#include "exporter/views/growth.hpp"

namespace rdma {

// A table of the devices, and one of the first `top` holders. `growth` may be null.
std::string render_overview(const HostView& view, const std::vector<const Holder*>& holders,
                            std::size_t top, const Growth* growth, const Terminal& terminal);

}  // namespace rdma
