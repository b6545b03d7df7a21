#include "exporter/http/access_control.hpp"

#include <openssl/ssl.h>

#include <algorithm>

namespace rdma {
namespace {

Result<std::shared_ptr<const AccessControl::Rules>> load_rules(const std::string& config_file) {
  auto config = config_file.empty() ? WebConfig() : read_web_config(config_file);
  if (!config) return fail(config.error());
  std::optional<TlsPolicy> tls;
  if (config->tls) {
    auto loaded = TlsPolicy::load(*config->tls, config->warnings);
    if (!loaded) return fail(Reason::malformed, config_file + ": " + loaded.error().message);
    tls = std::move(*loaded);
  }
  return std::make_shared<const AccessControl::Rules>(std::move(tls), std::move(*config));
}

// A reload must not drop any of these, because it may have read a half-written file.
std::vector<std::string> protections_of(const AccessControl::Rules& rules) {
  std::vector<std::string> protections;
  if (rules.passwords.are_required()) protections.emplace_back("passwords");
  if (rules.rate_limiter.is_enabled()) protections.emplace_back("rate_limit");
  if (!rules.tls) return protections;
  const TlsConfig& tls = rules.tls->config();
  if (tls.client_auth == ClientAuth::require_and_verify)
    protections.emplace_back("RequireAndVerifyClientCert");
  if (!tls.allowed_sans.empty()) protections.emplace_back("client_allowed_sans");
  return protections;
}

// A start accepts these with a warning, but a reload has a better config to keep.
Result<void> check_replacement(const TlsPolicy& current, const TlsPolicy& fresh) {
  if (!fresh.date_problem().empty() && current.date_problem().empty()) {
    return fail(Reason::malformed, fresh.date_problem());
  }
  if (fresh.config().trusts_system_cas() && !current.config().trusts_system_cas()) {
    return fail(Reason::unsupported, "trusting the system's CAs for clients takes a restart");
  }
  return {};
}

int on_client_hello(SSL* connection, int* alert, void* access) {
  *alert = SSL_AD_INTERNAL_ERROR;
  return static_cast<const AccessControl*>(access)->rules()->tls->apply_to(connection)
             ? SSL_CLIENT_HELLO_SUCCESS
             : SSL_CLIENT_HELLO_ERROR;
}

int on_client_certificate(X509_STORE_CTX* presented, void* access) {
  return static_cast<const AccessControl*>(access)->rules()->tls->accepts_client(presented) ? 1 : 0;
}

}  // namespace

AccessControl::AccessControl(std::string config_file, std::shared_ptr<const Rules> rules)
    : config_file_(std::move(config_file)),
      rules_(std::move(rules)),
      tls_context_(nullptr, SSL_CTX_free) {}

Result<std::unique_ptr<AccessControl>> AccessControl::open(const std::string& config_file) {
  const auto rules = load_rules(config_file);
  if (!rules) return fail(rules.error());
  auto access = std::make_unique<AccessControl>(config_file, *rules);
  if (!(*rules)->tls) return access;
  SSL_CTX* const context = SSL_CTX_new(TLS_server_method());
  if (context == nullptr) return fail(Reason::failed, "cannot start OpenSSL");
  access->tls_context_.reset(context);
  // A resumed session would outlive the removal of its client's CA.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_client_hello_cb(context, on_client_hello, access.get());
  SSL_CTX_set_cert_verify_callback(context, on_client_certificate, access.get());
  return access;
}

Result<void> AccessControl::reload() {
  auto fresh = load_rules(config_file_);
  if (!fresh) return fail(fresh.error());
  const std::lock_guard lock(mutex_);
  if ((*fresh)->tls.has_value() != rules_->tls.has_value()) {
    return fail(Reason::unsupported, config_file_ + ": turning TLS on or off takes a restart");
  }
  const std::optional<TlsPolicy>& current_tls = rules_->tls;
  if (const std::optional<TlsPolicy>& fresh_tls = (*fresh)->tls; current_tls && fresh_tls) {
    if (const auto checked = check_replacement(*current_tls, *fresh_tls); !checked) {
      return fail(checked.error().reason, config_file_ + ": " + checked.error().message);
    }
  }
  const std::vector<std::string> kept = protections_of(**fresh);
  for (const std::string& protection : protections_of(*rules_)) {
    if (std::find(kept.begin(), kept.end(), protection) != kept.end()) continue;
    return fail(Reason::unsupported,
                config_file_ + ": turning " + protection + " off takes a restart");
  }
  rules_ = std::move(*fresh);
  return {};
}

std::shared_ptr<const AccessControl::Rules> AccessControl::rules() const {
  const std::lock_guard lock(mutex_);
  return rules_;
}

}  // namespace rdma
