#pragma once

#include "collectors/adapters/adapter_guard.hpp"
#include "collectors/registry.hpp"

namespace rdma {

// The host for one run of a collector that sends firmware commands. It asks the adapter's guard
// before each call, and tells it of each timeout.
class GuardedHost : public ForwardingHost {
 public:
  GuardedHost(std::shared_ptr<Host> host, std::shared_ptr<AdapterGuard> guard,
              const CollectorSpec& spec)
      : ForwardingHost(std::move(host)), guard_(std::move(guard)), spec_(spec) {}
  // An exception can leave a call open.
  ~GuardedHost() override {
    if (call_) guard_->end_call(*call_, std::nullopt);
  }

  Result<void> exchange(std::string_view request, const DatagramReader& reader) override;
  Result<std::string> answer(const Query& query) override;

  // Set once a call has timed out or was not allowed. The run then counts as failed.
  const std::optional<Error>& stoppage() const { return stoppage_; }

 private:
  enum class Ending { success, first_error, any_error };

  // Both give false if the run has been stopped.
  bool begin_call();
  bool end_call(Ending ending);

  const std::shared_ptr<AdapterGuard> guard_;
  const CollectorSpec& spec_;
  std::optional<AdapterGuard::Call> call_;
  Duration last_length_{};
  std::optional<Error> stoppage_;
};

}  // namespace rdma
