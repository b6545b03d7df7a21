#pragma once

#include <deque>

#include "host/packed_bytes.hpp"
#include "host/recording.hpp"

namespace rdma {

// The passes of a capture, held for replay: compressed, and with eight bytes of index for each
// call. Not for two threads at once.
class Tape {
 public:
  using Position = std::uint32_t;

  // A part of an answer, or else its end.
  struct Piece {
    std::optional<std::string> part;
    std::optional<Error> error;
  };

  static std::uint32_t hash_of(const Question& question);

  std::size_t size() const { return passes_.size(); }
  std::chrono::milliseconds time_of(std::size_t pass) const { return passes_.at(pass).time; }
  bool has_traced_events() const { return has_traced_events_; }

  // Gives a pass's answers in the order recorded, and then repeats the last. Collectors remember
  // some of what they read, so all but netlink's answers last into later passes.
  std::optional<Position> next_answer(const Question& question, std::size_t pass);
  // Moves the position on to the next piece.
  Piece take_piece(Position& position);

 private:
  friend class TapeWriter;

  struct PassStart {
    std::chrono::milliseconds time;
    Position position;
  };
  using Call = std::pair<std::uint32_t, Position>;  // the question's hash, and where it is

  bool take_question(Position& position, std::string_view key);

  PackedBytes bytes_;
  std::vector<PassStart> passes_;
  std::deque<Call> calls_;  // sorted; a vector would need thrice the room while it grows
  std::vector<bool> is_given_;
  bool has_traced_events_ = false;  // in the first pass
};

// Takes a capture's records in their order. It stores each request of a batch as a call of its own.
class TapeWriter {
 public:
  void begin_pass(std::chrono::milliseconds time);
  void ask(Question question);
  // These two belong to the last question.
  void add_part(std::string_view part);
  void set_error(Error error) { error_ = std::move(error); }
  Tape finish() &&;

  const Tape& tape() const { return tape_; }
  // Null at the start of a pass.
  const Question* question() const { return question_ ? &*question_ : nullptr; }

 private:
  void write_question(const Question& question);
  std::optional<std::uint32_t> write_next_of_batch();
  void end_call();

  Tape tape_;
  std::optional<Question> question_;
  std::optional<Error> error_;
  std::optional<std::size_t> batch_answered_;  // bytes of the question, if that is a batch
};

}  // namespace rdma
