#include "host/tape.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "host/netlink_batch.hpp"

namespace rdma {
namespace {

// A call is a question, its parts, and then its end or its error. Each has this in front.
enum class Kind : std::uint32_t { question, part, end, error };
constexpr unsigned kKindBits = 2;
using ItemHeader = std::uint32_t;  // the item's size, and in the lowest bits its kind

struct ErrorCodes {
  Reason reason;
  int code;
};

template <typename Value>
std::string_view raw_bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename Value>
Value value_from_raw(std::string_view bytes) {
  Value value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

void write_item(PackedBytes& bytes, Kind kind, std::string_view content) {
  if (bytes.size() + content.size() >= (UINT32_MAX >> kKindBits)) {
    throw std::length_error("too much to replay");
  }
  const auto header = static_cast<ItemHeader>(content.size() << kKindBits | unsigned(kind));
  bytes.append(raw_bytes_of(header));
  bytes.append(content);
}

std::pair<Kind, std::string> take_item(PackedBytes& bytes, Tape::Position& position) {
  const auto header = value_from_raw<ItemHeader>(bytes.read(position, sizeof(ItemHeader)));
  const std::uint32_t size = header >> kKindBits;
  position += Tape::Position{sizeof header} + size;
  return {static_cast<Kind>(header % (1U << kKindBits)), bytes.read(position - size, size)};
}

std::string key_of_question(const Question& question) {
  std::string key(raw_bytes_of(question.netns));
  append_item(key, question.operation);
  key.append(question.subject);
  return key;
}

std::uint32_t hash_of_key(std::string_view key) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(key));
}

}  // namespace

std::uint32_t Tape::hash_of(const Question& question) {
  return hash_of_key(key_of_question(question));
}

bool Tape::take_question(Position& position, std::string_view key) {
  return take_item(bytes_, position).second == key;
}

std::optional<Tape::Position> Tape::next_answer(const Question& question, std::size_t pass) {
  const std::string key = key_of_question(question);
  const std::uint32_t hash = hash_of_key(key);
  const auto first_from = [&](Position position) {
    return static_cast<std::size_t>(
        std::lower_bound(calls_.begin(), calls_.end(), Call(hash, position)) - calls_.begin());
  };
  const Position earliest = question.is_netlink() ? passes_.at(pass).position : 0;
  std::size_t last = first_from(pass + 1 < size() ? passes_[pass + 1].position : UINT32_MAX);
  Position last_answer = 0;
  do {
    if (last == 0 || calls_[last - 1] < Call(hash, earliest)) return std::nullopt;
    last_answer = calls_[--last].second;
  } while (!take_question(last_answer, key));
  if (last == 0 || calls_[last - 1].first != hash) return last_answer;

  const auto next_pass =
      std::ranges::upper_bound(passes_, calls_[last].second, {}, &PassStart::position);
  for (std::size_t at = first_from(std::prev(next_pass)->position); at < last; ++at) {
    Position answer = calls_[at].second;
    if (is_given_[at] || !take_question(answer, key)) continue;
    is_given_[at] = true;
    return answer;
  }
  return last_answer;
}

Tape::Piece Tape::take_piece(Position& position) {
  auto [kind, content] = take_item(bytes_, position);
  if (kind == Kind::part) return {std::move(content), {}};
  if (kind != Kind::error) return {};
  const auto codes = value_from_raw<ErrorCodes>(content);
  return {{}, Error{codes.reason, content.substr(sizeof codes), codes.code}};
}

void TapeWriter::begin_pass(std::chrono::milliseconds time) {
  end_call();
  tape_.passes_.push_back({time, static_cast<Tape::Position>(tape_.bytes_.size())});
}

void TapeWriter::ask(Question question) {
  end_call();
  if (tape_.size() == 1 && question.is_trace()) tape_.has_traced_events_ = true;
  std::string_view rest = question.subject;
  if (question.is_netlink()) take_lone_request(rest);
  if (!question.is_netlink() || rest.empty()) {
    write_question(question);
  } else {
    batch_answered_ = 0;
  }
  question_ = std::move(question);
}

// The kernel answers each request of a batch with one datagram, in order.
void TapeWriter::add_part(std::string_view part) {
  if (!batch_answered_) {
    write_item(tape_.bytes_, Kind::part, part);
  } else if (const auto sequence = write_next_of_batch()) {
    write_item(tape_.bytes_, Kind::part, with_sequence_shifted(part, -*sequence));
    write_item(tape_.bytes_, Kind::end, {});
  }
}

void TapeWriter::write_question(const Question& question) {
  const std::string key = key_of_question(question);
  tape_.calls_.emplace_back(hash_of_key(key), static_cast<Tape::Position>(tape_.bytes_.size()));
  write_item(tape_.bytes_, Kind::question, key);
}

// Gives the request's sequence number, if one was left.
std::optional<std::uint32_t> TapeWriter::write_next_of_batch() {
  std::string_view rest = std::string_view(question_->subject).substr(*batch_answered_);
  if (rest.empty()) return std::nullopt;
  const LoneRequest request = take_lone_request(rest);
  *batch_answered_ += request.bytes.size();
  write_question(Question::of(question_->netns, request.bytes));
  return request.sequence;
}

// A batch's error belongs to its first request without a reply.
void TapeWriter::end_call() {
  const bool is_open = question_ && (!batch_answered_ || write_next_of_batch());
  if (is_open && error_) {
    const ErrorCodes codes{error_->reason, error_->code};
    write_item(tape_.bytes_, Kind::error, std::string(raw_bytes_of(codes)) + error_->message);
  } else if (is_open) {
    write_item(tape_.bytes_, Kind::end, {});
  }
  question_.reset();
  error_.reset();
  batch_answered_.reset();
}

Tape TapeWriter::finish() && {
  end_call();
  tape_.bytes_.seal();
  std::sort(tape_.calls_.begin(), tape_.calls_.end());
  tape_.is_given_.resize(tape_.calls_.size());
  return std::move(tape_);
}

}  // namespace rdma
