#pragma once

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "exporter/http/request_limit.hpp"

namespace rdma {

bool matches_bcrypt(const std::string& password, const std::string& hash);

// HTTP basic authentication against bcrypt hashes.
class Passwords {
 public:
  enum class Verdict { admitted, refused, busy };
  using Matcher = std::function<bool(const std::string& password, const std::string& hash)>;

  // Requests that wait for bcrypt hold workers, so guesses must not be able to take them all.
  static constexpr std::size_t kMaxWaiting = 48;

  explicit Passwords(std::map<std::string, std::string> hashes, Matcher matches = matches_bcrypt)
      : hashes_(std::move(hashes)), matches_(std::move(matches)) {}

  bool are_required() const { return !hashes_.empty(); }
  // Takes the value of the Authorization header.
  Verdict check(std::string_view authorization) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  bool was_admitted(const std::string& user, const Digest& digest) const;

  const std::map<std::string, std::string> hashes_;
  const Matcher matches_;
  // bcrypt is slow by design, so each user's last correct password is remembered, as a digest.
  mutable std::mutex admitted_mutex_;
  mutable std::map<std::string, Digest> admitted_;
  // Hashing one password at a time keeps wrong guesses from using more than one core.
  mutable std::mutex hashing_mutex_;
  mutable Digest last_refused_{};
  RequestLimit waiting_{kMaxWaiting};
};

}  // namespace rdma
