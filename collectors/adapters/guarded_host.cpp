#include "collectors/adapters/guarded_host.hpp"

#include <algorithm>
#include <utility>

#include "netlink/exchange.hpp"

namespace rdma {
namespace {

// mlx5's usual timeout. A call that succeeds sooner has more likely waited for a lock.
constexpr Duration kUsualTimeout = std::chrono::seconds(60);

bool can_reach_firmware(const Query& query) {
  return query.operation == Operation::verbs_limits ||
         query.operation == Operation::netdev_statistics ||
         (query.operation == Operation::read_file && query.root == Root::sysfs);
}

}  // namespace

bool GuardedHost::begin_call() {
  if (stoppage_) return false;
  const auto call = guard_->begin_call(inner(), spec_.name);
  if (call) {
    call_ = *call;
  } else {
    stoppage_ = call.error();
  }
  return call.has_value();
}

bool GuardedHost::end_call(Ending ending) {
  const Time time = now();
  const Duration own = time - **call_;
  // A dump builds its next datagram while one is read, so its error comes one call late.
  const Duration before = std::exchange(last_length_, own);
  const Duration length = ending == Ending::success ? own : std::max(own, before);
  std::optional<CommandTimeout> timeout;
  if (length > AdapterGuard::kShortestTimeout &&
      (ending != Ending::success || spec_.commands == Commands::go_on_after_errors)) {
    timeout = {whole_seconds(time)};
    if (ending != Ending::first_error) {
      const Duration each = length < kUsualTimeout ? AdapterGuard::kShortestTimeout : kUsualTimeout;
      timeout->slots = static_cast<unsigned>(
          std::min<Duration::rep>(length / each, AdapterGuard::kMaxSlotsOfACall));
    }
    if (ending == Ending::success && length < kUsualTimeout) timeout->doubted_by = spec_.name;
    stoppage_ = {Reason::timed_out, "a call to the adapter took as long as a firmware timeout"};
  }
  guard_->end_call(*std::exchange(call_, std::nullopt), timeout);
  return !timeout;
}

Result<void> GuardedHost::exchange(std::string_view request, const DatagramReader& reader) {
  last_length_ = {};
  if (!begin_call()) return fail(*stoppage_);
  // The reader may pause, so it runs between two calls.
  auto outcome = inner().exchange(request, [&](std::string_view datagram) {
    const bool has_failed = nldev::reports_error(datagram);
    if (!end_call(has_failed ? Ending::first_error : Ending::success)) return Flow::abandon;
    const Flow flow = reader(datagram);
    return flow != Flow::more || begin_call() ? flow : Flow::abandon;
  });
  if (call_) end_call(outcome ? Ending::success : Ending::first_error);
  if (stoppage_) return fail(*stoppage_);
  return outcome;
}

Result<std::string> GuardedHost::answer(const Query& query) {
  if (!can_reach_firmware(query)) return inner().answer(query);
  last_length_ = {};
  if (!begin_call()) return fail(*stoppage_);
  auto answer = inner().answer(query);
  const Ending failure =
      query.operation == Operation::read_file ? Ending::first_error : Ending::any_error;
  if (!end_call(answer ? Ending::success : failure)) return fail(*stoppage_);
  return answer;
}

}  // namespace rdma
