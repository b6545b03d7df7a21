#include <iostream>
#include <string_view>

#include "tests/tools/reference/pages.hpp"

int main(int count, char** arguments) try {
  const std::string_view page = count == 2 ? arguments[1] : "";
  if (page == "metrics") {
    rdma::write_metrics_page();
  } else if (page == "vendors") {
    rdma::write_vendors_page();
  } else if (page == "man") {
    rdma::write_man_page();
  } else if (page == "bash") {
    rdma::write_bash_completion();
  } else if (page.ends_with(".rules.yml")) {
    rdma::write_rules(arguments[1]);
  } else if (page.ends_with("alerts.md")) {
    rdma::write_runbook(arguments[1]);
  } else {
    std::cerr
        << "usage: rdma-reference metrics|vendors|man|bash|docs/alerts.md|deploy/prometheus/FILE\n";
    return 2;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
