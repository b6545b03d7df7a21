#include "exporter/http/passwords.hpp"

#include <crypt.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <strings.h>

#include <memory>
#include <optional>

#include "base/strings.hpp"

namespace rdma {
namespace {

// Decodes the header to USER:PASSWORD.
std::optional<std::string> basic_credentials(std::string_view authorization) {
  constexpr std::string_view kScheme = "Basic ";
  if (authorization.size() < kScheme.size() ||
      ::strncasecmp(authorization.data(), kScheme.data(), kScheme.size()) != 0) {
    return std::nullopt;
  }
  const std::string_view encoded = trim(authorization.substr(kScheme.size()));
  std::string decoded(encoded.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(decoded.data()),
                                   reinterpret_cast<const unsigned char*>(encoded.data()),
                                   static_cast<int>(encoded.size()));
  // OpenSSL decodes the padding too.
  const int padding = encoded.ends_with("==") ? 2 : static_cast<int>(encoded.ends_with('='));
  if (size <= padding) return std::nullopt;
  decoded.resize(static_cast<std::size_t>(size - padding));
  // bcrypt would end the password at a NUL.
  if (decoded.find(':') == std::string::npos || decoded.find('\0') != std::string::npos) {
    return std::nullopt;
  }
  return decoded;
}

}  // namespace

bool matches_bcrypt(const std::string& password, const std::string& hash) {
  const auto scratch = std::make_unique<crypt_data>();
  const char* const result =
      ::crypt_rn(password.c_str(), hash.c_str(), scratch.get(), sizeof *scratch);
  return result != nullptr && CRYPTO_memcmp(result, hash.c_str(), hash.size() + 1) == 0;
}

bool Passwords::was_admitted(const std::string& user, const Digest& digest) const {
  const std::lock_guard lock(admitted_mutex_);
  const auto found = admitted_.find(user);
  return found != admitted_.end() &&
         CRYPTO_memcmp(found->second.data(), digest.data(), digest.size()) == 0;
}

Passwords::Verdict Passwords::check(std::string_view authorization) const {
  if (!are_required()) return Verdict::admitted;
  const auto credentials = basic_credentials(authorization);
  if (!credentials) return Verdict::refused;
  const std::string user = credentials->substr(0, credentials->find(':'));
  const std::string password = credentials->substr(user.size() + 1);
  // Hash for an unknown user too, so that timing does not reveal which names exist.
  const auto known = hashes_.find(user);
  const std::string& hash = (known != hashes_.end() ? known : hashes_.begin())->second;

  const std::string salted = hash + *credentials;
  Digest digest{};
  if (SHA256(reinterpret_cast<const unsigned char*>(salted.data()), salted.size(), digest.data()) ==
      nullptr) {
    return Verdict::refused;
  }
  if (was_admitted(user, digest)) return Verdict::admitted;
  const RequestLimit::Place place = waiting_.enter();
  if (!place) return Verdict::busy;
  const std::lock_guard one_at_a_time(hashing_mutex_);
  // The request ahead of this one may have had the same password.
  if (was_admitted(user, digest)) return Verdict::admitted;
  if (CRYPTO_memcmp(last_refused_.data(), digest.data(), digest.size()) == 0)
    return Verdict::refused;
  if (!matches_(password, hash) || known == hashes_.end()) {
    last_refused_ = digest;
    return Verdict::refused;
  }
  const std::lock_guard lock(admitted_mutex_);
  admitted_[user] = digest;
  return Verdict::admitted;
}

}  // namespace rdma
