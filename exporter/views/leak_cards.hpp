#pragma once

#include "exporter/formats/html.hpp"
#include "exporter/views/leak_report.hpp"

namespace rdma {

// The page's section on leaks.
Html leak_cards(const LeakReport& report);

}  // namespace rdma
