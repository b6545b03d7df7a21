#include "host/trace/attacher.hpp"

#include <fcntl.h>
#include <linux/netlink.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <climits>
#include <csignal>
#include <system_error>

#include "host/privileges.hpp"
#include "host/trace/probes.hpp"
#include "model/archive.hpp"

namespace rdma {
namespace {

// Some containers get no uevents.
constexpr int kLookAgainMilliseconds = 5000;

Descriptor listen_to_uevents() {
  Descriptor events(::socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT));
  const sockaddr_nl of_kernel{.nl_family = AF_NETLINK, .nl_groups = 1};
  std::ignore =
      ::bind(events.get(), reinterpret_cast<const sockaddr*>(&of_kernel), sizeof of_kernel);
  return events;
}

// An event says only that sysfs is worth another look, so its content is thrown away.
void wait_for_uevents(const Descriptor& events) {
  pollfd readable{events.get(), POLLIN};
  ::poll(&readable, 1, kLookAgainMilliseconds);
  while (::recv(events.get(), nullptr, 0, 0) >= 0 || errno == ENOBUFS) {
  }
}

std::string encode_features(const std::vector<TraceFeature>& features) {
  ArchiveWriter archive;
  archive(features);
  for (const TraceFeature& feature : features) archive(feature.is_waiting);
  return std::move(archive).take();
}

void follow_modules(const Roots& roots, const TraceMaps& maps, int reports) {
  const Descriptor events = listen_to_uevents();
  Probes probes(roots, maps);
  for (std::string sent;; wait_for_uevents(events)) {
    // An exporter that is not scraped reads nothing, which must not delay letting go.
    const std::string report = encode_features(probes.update());
    if (report != sent && ::write(reports, report.data(), report.size()) > 0) {
      sent = report;
    }
  }
}

[[noreturn]] void be_the_attacher(const Roots& roots, const TraceMaps& maps, int reports,
                                  pid_t parent) {
  ::prctl(PR_SET_NAME, "rdma-attacher");
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A terminal sends these to all the command's processes, and the exporter may live on.
  for (const int signal : {SIGINT, SIGHUP}) std::ignore = std::signal(signal, SIG_IGN);
  const int nowhere = ::open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nowhere, stream);
  try {
    if (::getppid() == parent && keep_only({CAP_SYS_ADMIN, CAP_BPF, CAP_PERFMON})) {
      follow_modules(roots, maps, reports);
    }
  } catch (...) {
    ::_exit(EXIT_FAILURE);
  }
  ::_exit(EXIT_FAILURE);
}

}  // namespace

Attacher::Attacher(const Roots& roots, const TraceMaps& maps) {
  std::array<int, 2> ends{};
  const pid_t parent = ::getpid();
  // With O_DIRECT, each read takes one report.
  if (::pipe2(ends.data(), O_CLOEXEC | O_DIRECT | O_NONBLOCK) != 0 || (child_ = ::fork()) < 0) {
    throw std::system_error(errno, std::generic_category(), "starting the process that attaches");
  }
  reports_ = Descriptor(ends[0]);
  if (child_ == 0) be_the_attacher(roots, maps, ends[1], parent);
  ::close(ends[1]);
  receive(-1);
}

bool Attacher::receive(int milliseconds) {
  pollfd readable{reports_.get(), POLLIN};
  if (!reports_ || ::poll(&readable, 1, milliseconds) <= 0) return false;
  std::array<char, PIPE_BUF> report{};
  const ssize_t size = ::read(reports_.get(), report.data(), report.size());
  if (size <= 0) {
    features_ = all_held_up_by(
        {"", "the process that attaches the programs has ended", "restart the exporter"});
    reports_ = Descriptor();
    ::waitpid(child_, nullptr, WNOHANG);
    return false;
  }
  ArchiveReader archive({report.data(), static_cast<std::size_t>(size)});
  features_ = archive.next<std::vector<TraceFeature>>();
  for (TraceFeature& feature : features_) archive(feature.is_waiting);
  return true;
}

void Attacher::stop() const {
  if (reports_ && ::kill(child_, SIGKILL) == 0) ::waitpid(child_, nullptr, 0);
}

const std::vector<TraceFeature>& Attacher::features() {
  while (receive(0)) {
  }
  return features_;
}

}  // namespace rdma
