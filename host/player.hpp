#pragma once

#include "host/tape.hpp"

namespace rdma {

// Answers from a capture, one pass at a time. Its host's clock stands at the time of that pass.
class Player {
 public:
  explicit Player(Tape passes);
  explicit Player(const std::vector<RecordedPass>& passes);

  const std::shared_ptr<Host>& host() const { return host_; }
  // Absent in the last pass.
  std::optional<Duration> time_to_next_pass() const;
  // False, and no change, in the last pass.
  bool advance();

 private:
  class Deck;
  class ReplayHost;

  std::shared_ptr<Deck> deck_;
  std::shared_ptr<Host> host_;
};

}  // namespace rdma
