#pragma once

#include <string>

// Each writes one file to standard output, from the definitions in the source.
namespace rdma {

void write_metrics_page();
void write_vendors_page();
void write_man_page();
void write_bash_completion();
// These keep the start of the file, which is not generated.
void write_rules(const std::string& path);
void write_runbook(const std::string& path);

}  // namespace rdma
