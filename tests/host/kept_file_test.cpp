#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "collectors/processes/proc_reader.hpp"
#include "host/files.hpp"
#include "host/kept_file.hpp"
#include "host/live_host.hpp"
#include "tests/support/scene.hpp"

namespace rdma {
namespace {

std::size_t open_files_below(const std::string& folder) {
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    if (std::filesystem::read_symlink(entry, closed).string().starts_with(folder)) ++count;
  }
  return count;
}

TEST_CASE("Kept files leave three quarters of the descriptors free") {
  rlimit usual{};
  REQUIRE(::getrlimit(RLIMIT_NOFILE, &usual) == 0);
  const rlimit low{80, usual.rlim_max};
  REQUIRE(::setrlimit(RLIMIT_NOFILE, &low) == 0);
  for (int round = 0; round < 2; ++round) {
    std::vector<KeptFile> files(100);
    for (KeptFile& file : files) CHECK(file.read("/proc/version"));
    CHECK(open_files_below("/proc/version") == 20);
  }
  CHECK(open_files_below("/proc/version") == 0);
  REQUIRE(::setrlimit(RLIMIT_NOFILE, &usual) == 0);
}

TEST_CASE("A process's files stay open from pass to pass, and never speak for it once it is gone") {
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(60);
    ::pause();
    ::_exit(0);
  }
  REQUIRE(child > 0);
  const auto pid = static_cast<std::uint32_t>(child);
  const std::string folder = "/proc/" + std::to_string(pid) + "/";
  const auto host = std::make_shared<LiveHost>(Roots());
  const auto memory = std::make_shared<ProcMemory>();
  for (const rlim_t limit : {4096U, 1024U}) {
    const rlimit lowered{limit, limit};
    CHECK(::prlimit(child, RLIMIT_MEMLOCK, &lowered, nullptr) == 0);
    ProcReader pass(host, memory);
    CHECK(pass.process_of_thread(pid));
    CHECK_THAT(pass.limits(*host, pid), has_text(" " + std::to_string(limit) + " "));
  }
  CHECK(open_files_below(folder) == 3);
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
  CHECK(!ProcReader(host, memory).process_of_thread(pid));
  CHECK(open_files_below(folder) == 0);
}

TEST_CASE("No file of a process in an inner pid namespace is kept") {
  const bool is_inner = GENERATE(false, true);
  const auto host = std::make_shared<FakeHost>();
  host->add_process(7, "app");
  host->files["proc/7/status"]->append(is_inner ? "NSpid:\t7\t1\n" : "NSpid:\t7\n");
  const auto memory = std::make_shared<ProcMemory>();
  CHECK(ProcReader(host, memory).process_of_thread(7));
  CHECK(memory->files.empty() == is_inner);
}

TEST_CASE("The descriptors of a process are counted as they are listed") {
  LiveHost host({});
  const Path folder{Root::procfs, "self/fd"};
  CHECK(host.count_entries(folder).value() == host.list_directory(folder).value().size());
}

}  // namespace
}  // namespace rdma
