#pragma once

#include <string>
#include <string_view>

namespace rdma {

// The job that a cgroup path names under a scheduler other than Slurm. Empty if there is none.
std::string job_of_other_scheduler(std::string_view path);

// The same id, from the form in which that scheduler shows it to users. Empty for other text.
std::string job_as_typed(std::string_view text);

// Whether an id from job_as_typed() means that job, or the array or slot that it is in.
bool names_job(const std::string& typed, std::string_view job);

}  // namespace rdma
