#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// Turns the model's values into bytes and back. A number is an unsigned LEB128, a string is its
// length and its bytes, a list or set is its length and its items, and an optional is 0, or 1 and
// its value. Any other type lists its members in a function `transfer(archive, value)`, which
// serves both directions.
namespace rdma {

class ArchiveWriter {
 public:
  template <typename... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  std::string take() && { return std::move(bytes_); }

 private:
  template <typename Value>
  void put(const Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      auto number = static_cast<std::uint64_t>(value);
      for (; number >= 0x80; number >>= 7U) bytes_ += static_cast<char>(number | 0x80U);
      bytes_ += static_cast<char>(number);
    } else {
      Value copy = value;
      transfer(*this, copy);
    }
  }

  template <typename Value>
  void put(const std::optional<Value>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  template <typename Value>
  void put(const std::vector<Value>& values) {
    put(values.size());
    for (const Value& value : values) put(value);
  }

  template <typename Value>
  void put(const std::set<Value>& values) {
    put(std::vector(values.begin(), values.end()));
  }

  void put(const std::string& text) {
    put(text.size());
    bytes_ += text;
  }

  std::string bytes_;
};

// Throws std::invalid_argument if the bytes end early or a number is out of range.
class ArchiveReader {
 public:
  explicit ArchiveReader(std::string_view bytes) : rest_(bytes) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  template <typename Value>
  Value next() {
    Value value{};
    get(value);
    return value;
  }

  bool is_at_end() const { return rest_.empty(); }
  static void require(bool condition) {
    if (!condition) throw std::invalid_argument("its content is inconsistent");
  }

 private:
  std::string_view take(std::size_t count) {
    require(count <= rest_.size());
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  template <typename Value>
  void get(Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      std::uint64_t number = 0;
      for (unsigned shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
        require(shift < 64);
        byte = static_cast<unsigned char>(take(1)[0]);
        number |= std::uint64_t{byte & 0x7FU} << shift;
      }
      value = static_cast<Value>(number);
      require(static_cast<std::uint64_t>(value) == number);
    } else {
      transfer(*this, value);
    }
  }

  template <typename Value>
  void get(std::optional<Value>& value) {
    value = next<bool>() ? std::optional(next<Value>()) : std::nullopt;
  }

  template <typename Value>
  void get(std::vector<Value>& values) {
    for (auto left = next<std::size_t>(); left > 0; --left) get(values.emplace_back());
  }

  template <typename Value>
  void get(std::set<Value>& values) {
    for (auto left = next<std::size_t>(); left > 0; --left) values.insert(next<Value>());
  }

  void get(std::string& text) { text = take(next<std::size_t>()); }

  std::string_view rest_;
};

}  // namespace rdma
