#include "host/trace/confinement.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <csignal>
#include <future>

#include "host/descriptor.hpp"
#include "host/files.hpp"
#include "tests/support/catch.hpp"

namespace rdma {
namespace {

using Notes = std::vector<std::string>;

Notes notes_around(const std::function<void()>& deed) {
  const Confinement tight{std::size_t{256} << 20U, std::chrono::seconds(1)};
  const auto work = [&](const Sender<std::string>& send) {
    send("before");
    deed();
    send("after");
  };
  return gather_confined<std::string>([] {}, work, tight);
}

void allocate_mebibytes(std::size_t count) {
  char* volatile memory = new char[count << 20U];
  delete[] memory;
}

TEST_CASE("Confined work keeps what it sent before it met a limit or died") {
  CHECK(notes_around([] { allocate_mebibytes(1); }) == Notes{"before", "after"});
  CHECK(notes_around([] { allocate_mebibytes(512); }) == Notes{"before"});
  CHECK(notes_around([] { std::promise<void>().get_future().wait(); }) == Notes{"before"});
  CHECK(notes_around([] { __builtin_trap(); }) == Notes{"before"});
  CHECK(notes_around([] { throw std::runtime_error("damaged"); }) == Notes{"before"});
}

TEST_CASE("Confined work holds none of the exporter's descriptors") {
  const Descriptor file(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  REQUIRE(file);
  const auto is_open = gather_confined<bool>(
      [] {}, [&](const Sender<bool>& send) { send(::fcntl(file.get(), F_GETFD) >= 0); });
  CHECK(is_open == std::vector{false});
}

TEST_CASE("Confined work reads the files that were opened for it, and can do nothing else") {
  Descriptor status;
  const auto notes = gather_confined<std::string>(
      [&] { status = Descriptor(::open("/proc/self/status", O_RDONLY | O_CLOEXEC)); },
      [&](const Sender<std::string>& send) {
        send(read_open_file(status.get(), "status", ReadFrom::position).value());
        const auto try_to = [&](long result) {
          send(result < 0 && errno == EPERM ? "refused" : "done");
        };
        try_to(::open("/dev/null", O_RDONLY | O_CLOEXEC));
        try_to(::socket(AF_INET, SOCK_DGRAM, 0));
        try_to(::kill(::getpid(), 0));
        try_to(::fcntl(status.get(), F_SETOWN, 0));
      });
  REQUIRE(notes.size() == 5);
  for (const char* line : {"CapPrm:\t0000000000000000\n", "CapAmb:\t0000000000000000\n",
                           "NoNewPrivs:\t1\n", "Seccomp:\t2\n"}) {
    CHECK_THAT(notes[0], has_text(line));
  }
  CHECK(Notes(notes.begin() + 1, notes.end()) == Notes(4, "refused"));
}

}  // namespace
}  // namespace rdma
