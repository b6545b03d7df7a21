#pragma once

// Each writes one file to standard output, from the definitions in the source.
namespace rdma {

void write_metrics_page();
void write_vendors_page();
void write_man_page();
void write_bash_completion();

}  // namespace rdma
