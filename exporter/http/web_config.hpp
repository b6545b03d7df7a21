#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "exporter/http/rate_limiter.hpp"

// The file of --web.config.file, in the format of Prometheus's exporter toolkit.
namespace rdma {

// Messages for the log: what differs from node_exporter, or protects less than it seems to.
using Warnings = std::vector<std::string>;

struct Pem {
  std::string source;  // the key, and the file if there is one, for messages
  std::string text;
};

enum class ClientAuth { none, request, require_any, verify_if_given, require_and_verify };

struct TlsConfig {
  Pem certificate;
  Pem key;
  std::optional<Pem> client_ca;
  ClientAuth client_auth = ClientAuth::none;
  std::vector<std::string> allowed_sans;  // empty for any
  bool allows_tls12 = true;
  bool allows_tls13 = true;
  std::vector<std::string> cipher_suites;  // by their standard names; empty for the defaults
  std::vector<std::string> curves;         // by OpenSSL's names
  bool prefers_own_ciphers = true;

  bool verifies_clients() const { return client_auth >= ClientAuth::verify_if_given; }
  bool trusts_system_cas() const { return verifies_clients() && !client_ca; }
};

struct WebConfig {
  std::optional<TlsConfig> tls;
  std::map<std::string, std::string> password_hashes;  // by user
  std::vector<std::string> headers;                    // whole lines
  std::optional<RateLimit> rate_limit;
  Warnings warnings;
};

// Also reads the files that the config names. No message contains a private key or a password.
Result<WebConfig> read_web_config(const std::string& path);

}  // namespace rdma
