#include "exporter/http/tls_policy.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>

namespace rdma {
namespace {

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;
using Certificates = std::vector<Owned<X509>>;

// The TLS 1.2 suites that have forward secrecy and authenticated encryption.
constexpr const char* kDefaultCiphers = "ECDHE+AESGCM:ECDHE+CHACHA20";
// The issuer's clock may be ahead of ours.
constexpr std::time_t kClockSlackSeconds = 3600;

Failure openssl_failure(const std::string& subject) {
  const char* const reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return fail(Reason::malformed, subject + ": " + (reason != nullptr ? reason : "not usable"));
}

Owned<BIO> reader_of(const Pem& pem) {
  return {BIO_new_mem_buf(pem.text.data(), static_cast<int>(pem.text.size())), BIO_free_all};
}

// OpenSSL would otherwise prompt for a passphrase.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*unused*/) { return -1; }

Result<Certificates> certificates_in(const Pem& pem) {
  Certificates certificates;
  const auto reader = reader_of(pem);
  ERR_clear_error();
  while (X509* const one = PEM_read_bio_X509(reader.get(), nullptr, no_passphrase, nullptr)) {
    certificates.emplace_back(one, X509_free);
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return openssl_failure(pem.source + ": a certificate is damaged");
  }
  ERR_clear_error();
  if (certificates.empty()) return fail(Reason::malformed, pem.source + ": no PEM certificate");
  return certificates;
}

// Returns the TLS 1.2 suites. As in the toolkit, those of TLS 1.3 may be named but are always on.
Result<std::string> cipher_list_of(const TlsConfig& config, Warnings& warnings) {
  if (config.cipher_suites.empty()) return kDefaultCiphers;
  std::vector<std::string> names;
  for (const std::string& suite : config.cipher_suites) {
    const std::string name = OPENSSL_cipher_name(suite.c_str());
    if (name == suite) continue;
    if (suite.starts_with("TLS_RSA_WITH_AES_")) {
      warnings.push_back("cipher_suites: " + suite + " is not offered: it lacks forward secrecy");
      continue;
    }
    if (!name.starts_with("ECDHE-") || name.find("NULL") != std::string::npos ||
        name.find("PSK") != std::string::npos) {
      return fail(Reason::malformed, "cipher_suites: " + suite + " is not supported");
    }
    names.push_back(name);
  }
  return fmt::format("{}", fmt::join(names, ":"));
}

std::string text_of(const GENERAL_NAME& name) {
  int type = 0;
  const auto* const value = static_cast<ASN1_STRING*>(GENERAL_NAME_get0_value(&name, &type));
  if (type != GEN_DNS && type != GEN_EMAIL && type != GEN_URI && type != GEN_IPADD) return {};
  std::string bytes(reinterpret_cast<const char*>(ASN1_STRING_get0_data(value)),
                    static_cast<std::size_t>(ASN1_STRING_length(value)));
  if (type != GEN_IPADD) return bytes;
  if (bytes.size() != sizeof(in_addr) && bytes.size() != sizeof(in6_addr)) return {};
  std::array<char, INET6_ADDRSTRLEN> text{};
  return ::inet_ntop(bytes.size() == sizeof(in_addr) ? AF_INET : AF_INET6, bytes.data(),
                     text.data(), text.size());
}

bool has_one_of(const X509* certificate, const std::vector<std::string>& allowed) {
  const Owned<GENERAL_NAMES> names(static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(
                                       certificate, NID_subject_alt_name, nullptr, nullptr)),
                                   GENERAL_NAMES_free);
  for (int at = 0; at < sk_GENERAL_NAME_num(names.get()); ++at) {
    const std::string name = text_of(*sk_GENERAL_NAME_value(names.get(), at));
    if (std::find(allowed.begin(), allowed.end(), name) != allowed.end()) return true;
  }
  return false;
}

int verify_mode_of(ClientAuth auth) {
  if (auth == ClientAuth::none) return SSL_VERIFY_NONE;
  const bool is_required =
      auth == ClientAuth::require_any || auth == ClientAuth::require_and_verify;
  return SSL_VERIFY_PEER | (is_required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0);
}

}  // namespace

struct TlsPolicy::Parts {
  TlsConfig config;
  Certificates chain;  // the server's own comes first
  Owned<EVP_PKEY> key{nullptr, EVP_PKEY_free};
  Certificates client_cas;
  Owned<X509_STORE> trusted{X509_STORE_new(), X509_STORE_free};
  std::string ciphers;
  std::string curves;

  Result<void> load_identity() {
    auto certificates = certificates_in(config.certificate);
    if (!certificates) return fail(certificates.error());
    chain = std::move(*certificates);
    key.reset(
        PEM_read_bio_PrivateKey(reader_of(config.key).get(), nullptr, no_passphrase, nullptr));
    if (!key) return fail(Reason::malformed, config.key.source + ": no unencrypted PEM key");
    if (X509_check_private_key(chain.front().get(), key.get()) == 1) return {};
    return fail(Reason::malformed, config.key.source + ": not the key of the certificate");
  }

  Result<void> load_client_cas() {
    if (config.trusts_system_cas() && X509_STORE_set_default_paths(trusted.get()) != 1) {
      return openssl_failure("cannot load the system's CAs");
    }
    if (!config.client_ca) return {};
    auto certificates = certificates_in(*config.client_ca);
    if (!certificates) return fail(certificates.error());
    client_cas = std::move(*certificates);
    // As in the toolkit, an intermediate CA that is listed is trusted without its root.
    X509_STORE_set_flags(trusted.get(), X509_V_FLAG_PARTIAL_CHAIN);
    for (const auto& authority : client_cas) {
      if (X509_STORE_add_cert(trusted.get(), authority.get()) != 1) {
        return openssl_failure(config.client_ca->source);
      }
    }
    return {};
  }

  // As in the toolkit, TLS 1.3 still works if no TLS 1.2 suite can be used.
  Result<void> drop_tls12_without_suites(Warnings& warnings) {
    const bool is_rsa = EVP_PKEY_is_a(key.get(), "RSA") + EVP_PKEY_is_a(key.get(), "RSA-PSS") > 0;
    if (ciphers == kDefaultCiphers ||
        ciphers.find(is_rsa ? "-RSA-" : "-ECDSA-") != std::string::npos) {
      return {};
    }
    const std::string problem = "cipher_suites: no TLS 1.2 suite in the list fits the server's key";
    if (!config.allows_tls13) return fail(Reason::malformed, problem);
    if (config.allows_tls12) warnings.push_back(problem + ", so only TLS 1.3 is served");
    config.allows_tls12 = false;
    ciphers = kDefaultCiphers;  // OpenSSL refuses an empty list
    return {};
  }

  bool apply_identity(SSL* connection) const {
    SSL_certs_clear(connection);
    return SSL_use_cert_and_key(connection, chain.front().get(), key.get(), nullptr, 1) == 1 &&
           std::all_of(chain.begin() + 1, chain.end(), [&](const auto& issuer) {
             return SSL_add1_chain_cert(connection, issuer.get()) == 1;
           });
  }

  bool apply_client_rules(SSL* connection) const {
    SSL_set_verify(connection, verify_mode_of(config.client_auth), nullptr);
    SSL_set_client_CA_list(connection, nullptr);
    return SSL_set1_verify_cert_store(connection, trusted.get()) == 1 &&
           std::all_of(client_cas.begin(), client_cas.end(), [&](const auto& authority) {
             return SSL_add_client_CA(connection, authority.get()) == 1;
           });
  }

  bool apply_protocol(SSL* connection) const {
    if (config.prefers_own_ciphers) SSL_set_options(connection, SSL_OP_CIPHER_SERVER_PREFERENCE);
    const int least = config.allows_tls12 ? TLS1_2_VERSION : TLS1_3_VERSION;
    const int most = config.allows_tls13 ? TLS1_3_VERSION : TLS1_2_VERSION;
    return SSL_set_min_proto_version(connection, least) == 1 &&
           SSL_set_max_proto_version(connection, most) == 1 &&
           SSL_set_cipher_list(connection, ciphers.c_str()) == 1 &&
           (curves.empty() || SSL_set1_groups_list(connection, curves.data()) == 1);
  }
};

Result<TlsPolicy> TlsPolicy::load(const TlsConfig& config, Warnings& warnings) {
  auto ciphers = cipher_list_of(config, warnings);
  if (!ciphers) return fail(ciphers.error());
  const auto parts = std::make_shared<Parts>();
  parts->config = config;
  parts->ciphers = std::move(*ciphers);
  parts->curves = fmt::format("{}", fmt::join(config.curves, ":"));
  const auto loaded =
      parts->load_identity().and_then([&] { return parts->load_client_cas(); }).and_then([&] {
        return parts->drop_tls12_without_suites(warnings);
      });
  if (!loaded) return fail(loaded.error());
  TlsPolicy policy(parts);
  if (const std::string problem = policy.date_problem(); !problem.empty())
    warnings.push_back(problem);

  // Try the settings once, so that a problem such as a weak key is reported before any handshake.
  const Owned<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  const Owned<SSL> trial(context ? SSL_new(context.get()) : nullptr, SSL_free);
  if (!trial) return openssl_failure("cannot start OpenSSL");
  if (!parts->apply_identity(trial.get())) return openssl_failure(config.certificate.source);
  if (!parts->apply_protocol(trial.get())) {
    return openssl_failure("cipher_suites or curve_preferences");
  }
  return policy;
}

const TlsConfig& TlsPolicy::config() const { return parts_->config; }

std::string TlsPolicy::date_problem() const {
  const X509* const certificate = parts_->chain.front().get();
  const std::string& source = parts_->config.certificate.source;
  std::time_t latest_start = std::time(nullptr) + kClockSlackSeconds;
  if (X509_cmp_time(X509_get0_notBefore(certificate), &latest_start) >= 0)
    return source + ": the certificate is not valid yet";
  const bool has_expired = X509_cmp_current_time(X509_get0_notAfter(certificate)) <= 0;
  return has_expired ? source + ": the certificate has expired" : "";
}

bool TlsPolicy::apply_to(SSL* connection) const {
  return parts_->apply_identity(connection) && parts_->apply_client_rules(connection) &&
         parts_->apply_protocol(connection);
}

bool TlsPolicy::accepts_client(X509_STORE_CTX* presented) const {
  const TlsConfig& config = parts_->config;
  if (config.verifies_clients() && X509_verify_cert(presented) != 1) return false;
  if (config.allowed_sans.empty() ||
      has_one_of(X509_STORE_CTX_get0_cert(presented), config.allowed_sans)) {
    return true;
  }
  X509_STORE_CTX_set_error(presented, X509_V_ERR_APPLICATION_VERIFICATION);
  return false;
}

}  // namespace rdma
