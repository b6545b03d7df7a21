// The input is a file of /proc, a cgroup's path or a comm.

#include "collectors/processes/proc_text.hpp"

#include <utf8.h>

#include "base/printable.hpp"
#include "collectors/processes/workload.hpp"
#include "exporter/formats/terminal.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rdma {

void fuzz(std::string_view input) {
  const auto is_part = [&](const std::string& text) {
    return input.find(text) != std::string::npos;
  };
  if (const auto stat = parse_proc_stat(input))
    insist(is_part(stat->comm), "a comm is not made up");
  for (const char* label : {"Tgid:", "VmPin:", "CapEff:", "Max locked memory", "btime"}) {
    std::ignore = labelled_number(input, label);
    std::ignore = labelled_number(input, label, 16);
  }
  for (const CgroupWorkload& workload : {workload_of_path(input), workload_of_process(input)}) {
    const std::string job = workload.hpc_job.substr(0, workload.hpc_job.find('['));
    insist(is_part(workload.cgroup) && is_part(job) && is_part(workload.container_id),
           "a workload's names are not made up");
  }
  insist(is_part(job_in_step_title(input)), "a job is not made up");
  insist((cgroup_of(input, "rdma").path + "/").find("/../") == std::string::npos,
         "a cgroup's path stays below its mount");
  for (const std::string& text : {printable(input), TerminalText(input).text}) {
    insist(utf8::is_valid(text), "printable text is UTF-8");
    insist(text.find_first_of("\x1b\r\a\b") == std::string::npos, "printable text is inert");
  }
}

}  // namespace rdma
