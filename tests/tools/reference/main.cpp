#include <iostream>
#include <string_view>

#include "tests/tools/reference/pages.hpp"

int main(int count, char** arguments) {
  const std::string_view page = count == 2 ? arguments[1] : "";
  if (page == "metrics") {
    rdma::write_metrics_page();
  } else if (page == "vendors") {
    rdma::write_vendors_page();
  } else if (page == "man") {
    rdma::write_man_page();
  } else if (page == "bash") {
    rdma::write_bash_completion();
  } else {
    std::cerr << "usage: rdma-reference metrics|vendors|man|bash\n";
    return 2;
  }
}
