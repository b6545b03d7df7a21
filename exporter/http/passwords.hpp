#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace rdma {

// HTTP basic authentication against bcrypt hashes.
class Passwords {
 public:
  explicit Passwords(std::map<std::string, std::string> hashes) : hashes_(std::move(hashes)) {}

  bool are_required() const { return !hashes_.empty(); }
  // Takes the value of the Authorization header.
  bool admit(std::string_view authorization) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  bool was_admitted(const std::string& user, const Digest& digest) const;

  const std::map<std::string, std::string> hashes_;
  // bcrypt is slow by design, so each user's last correct password is remembered, as a digest.
  mutable std::mutex admitted_mutex_;
  mutable std::map<std::string, Digest> admitted_;
  // Hashing one password at a time keeps wrong guesses from using more than one core.
  mutable std::mutex hashing_mutex_;
};

}  // namespace rdma
