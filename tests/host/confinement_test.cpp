#include "host/trace/confinement.hpp"

#include <fcntl.h>

#include <csignal>

#include "host/descriptor.hpp"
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
  return gather_confined<std::string>(work, tight);
}

void allocate_mebibytes(std::size_t count) {
  char* volatile memory = new char[count << 20U];
  delete[] memory;
}

TEST_CASE("Confined work keeps what it sent before it met a limit or died") {
  CHECK(notes_around([] { allocate_mebibytes(1); }) == Notes{"before", "after"});
  CHECK(notes_around([] { allocate_mebibytes(512); }) == Notes{"before"});
  CHECK(notes_around([] { ::pause(); }) == Notes{"before"});
  CHECK(notes_around([] { std::ignore = std::raise(SIGKILL); }) == Notes{"before"});
  CHECK(notes_around([] { throw std::runtime_error("damaged"); }) == Notes{"before"});
}

TEST_CASE("Confined work holds none of the exporter's descriptors") {
  const Descriptor file(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  REQUIRE(file);
  const auto is_open = gather_confined<bool>(
      [&](const Sender<bool>& send) { send(::fcntl(file.get(), F_GETFD) >= 0); });
  CHECK(is_open == std::vector{false});
}

}  // namespace
}  // namespace rdma
