#pragma once

#include "exporter/formats/html.hpp"
#include "exporter/views/failure_report.hpp"
#include "exporter/views/leak_report.hpp"

// The page's cards on what is wrong.
namespace rdma {

Html leak_cards(const LeakReport& report);
Html failure_cards(const FailureReport& report);

}  // namespace rdma
