#pragma once

#include "host/recording.hpp"

namespace rdma {

// Records every call made through its Host, with the result.
class Recorder {
 public:
  explicit Recorder(std::shared_ptr<Host> inner);

  const std::shared_ptr<Host>& host() const { return host_; }
  // The calls since the last take_calls(). One that is still blocked is reported as timed out.
  std::vector<std::pair<Question, Answer>> take_calls();

 private:
  class Journal;
  class RecordingHost;

  std::shared_ptr<Journal> journal_;
  std::shared_ptr<Host> host_;
};

}  // namespace rdma
