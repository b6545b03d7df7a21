#pragma once

#include <memory>
#include <mutex>

#include "exporter/http/passwords.hpp"
#include "exporter/http/tls_policy.hpp"

namespace rdma {

// Holds the current web config, which decides who may connect and read.
class AccessControl {
 public:
  struct Rules {
    Rules(std::optional<TlsPolicy> policy, WebConfig config)
        : tls(std::move(policy)),
          passwords(std::move(config.password_hashes)),
          headers(std::move(config.headers)),
          rate_limiter(config.rate_limit),
          warnings(std::move(config.warnings)) {}

    std::optional<TlsPolicy> tls;
    Passwords passwords;
    std::vector<std::string> headers;
    RateLimiter rate_limiter;
    Warnings warnings;
  };

  // Without a file, every client is served over plain HTTP.
  static Result<std::unique_ptr<AccessControl>> open(const std::string& config_file);
  AccessControl(std::string config_file, std::shared_ptr<const Rules> rules);

  // On failure the old rules stay.
  Result<void> reload();
  std::shared_ptr<const Rules> rules() const;
  // Null for plain HTTP. Each new connection uses the current rules.
  SSL_CTX* tls_context() const { return tls_context_.get(); }

 private:
  const std::string config_file_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Rules> rules_;
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> tls_context_;
};

}  // namespace rdma
