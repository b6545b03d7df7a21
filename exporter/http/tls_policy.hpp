#pragma once

#include <openssl/types.h>

#include <memory>

#include "exporter/http/web_config.hpp"

namespace rdma {

// One version of the certificates and rules, checked and ready for connections.
class TlsPolicy {
 public:
  static Result<TlsPolicy> load(const TlsConfig& config, Warnings& warnings);

  const TlsConfig& config() const;
  // Says why the certificate is not valid now. Empty if it is valid.
  std::string date_problem() const;
  // Call this before the handshake has chosen a version or a cipher.
  bool apply_to(SSL* connection) const;
  bool accepts_client(X509_STORE_CTX* presented) const;

 private:
  struct Parts;

  explicit TlsPolicy(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

  std::shared_ptr<const Parts> parts_;
};

}  // namespace rdma
