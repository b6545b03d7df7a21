#include "exporter/http/tls_section.hpp"

#include <algorithm>
#include <system_error>

#include "host/files.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxPemBytes = 1U << 20U;
// A file name this long may be a pasted private key, which no message may repeat.
constexpr std::size_t kShortestKeyText = 64;

// Reads the file that KEY_file names, or else the text of KEY.
std::optional<Pem> pem_in(const YamlSection& tls, const std::string& key,
                          const std::filesystem::path& folder, Warnings& warnings) {
  const auto file = tls.find(key + "_file");
  const auto text = tls.find(key);
  if (!file) return text ? std::optional(Pem{key, text->text()}) : std::nullopt;
  if (text) warnings.push_back(text->describe("is not used, because " + key + "_file is set"));
  const std::string path = folder / file->text();
  auto content = read_user_file(path, kMaxPemBytes);
  if (!content && content.error().code != 0 && file->text().size() >= kShortestKeyText) {
    file->refuse("cannot read that file: " + std::generic_category().message(content.error().code) +
                 "; PEM text belongs under " + key);
  }
  if (!content) file->refuse(content.error().message);
  return Pem{key + "_file " + path, std::move(*content)};
}

Pem required_pem_in(const YamlSection& tls, const std::string& key,
                    const std::filesystem::path& folder, Warnings& warnings) {
  auto pem = pem_in(tls, key, folder, warnings);
  if (!pem) tls.whole().refuse("needs " + key + "_file");
  return std::move(*pem);
}

void read_client_auth(const YamlSection& tls, TlsConfig& config, Warnings& warnings) {
  if (const auto type = tls.find("client_auth_type")) {
    config.client_auth =
        type->choice<ClientAuth>({{"NoClientCert", ClientAuth::none},
                                  {"RequestClientCert", ClientAuth::request},
                                  {"RequireAnyClientCert", ClientAuth::require_any},
                                  {"RequireClientCert", ClientAuth::require_any},
                                  {"VerifyClientCertIfGiven", ClientAuth::verify_if_given},
                                  {"RequireAndVerifyClientCert", ClientAuth::require_and_verify}});
  }
  if (config.trusts_system_cas()) {
    warnings.push_back(tls.whole().describe(
        "has no client_ca_file, so a client certificate from any CA of the system is accepted"));
  }
  if (!config.client_ca || config.verifies_clients()) return;
  if (config.client_auth == ClientAuth::none) {
    tls.whole().refuse(
        "client_ca_file needs a client_auth_type, such as RequireAndVerifyClientCert");
  }
  // The toolkit would accept any certificate here, which ignores the CA.
  config.client_auth = config.client_auth == ClientAuth::request ? ClientAuth::verify_if_given
                                                                 : ClientAuth::require_and_verify;
  warnings.push_back(tls.whole().describe(
      "client certificates are verified against client_ca_file, which node_exporter does not do "
      "with this client_auth_type"));
}

void read_allowed_sans(const YamlSection& tls, TlsConfig& config, Warnings& warnings) {
  const auto sans = tls.find("client_allowed_sans");
  if (!sans) return;
  for (const YamlValue& name : sans->items()) config.allowed_sans.push_back(name.text());
  if (config.allowed_sans.empty()) {
    if (config.client_auth == ClientAuth::none) return;
    sans->refuse("an empty list would let no client in");
  }
  if (config.client_auth == ClientAuth::require_any) {
    warnings.push_back(sans->describe(
        "anybody can put these names into a certificate; set client_ca_file to verify it"));
  } else if (config.client_auth != ClientAuth::require_and_verify) {
    sans->refuse("needs client_auth_type: RequireAndVerifyClientCert");
  }
}

void read_versions(const YamlSection& tls, TlsConfig& config, Warnings& warnings) {
  const auto number_of = [](const YamlValue& version) {
    return version.choice<int>({{"TLS10", 10}, {"TLS11", 11}, {"TLS12", 12}, {"TLS13", 13}});
  };
  if (const auto least = tls.find("min_version")) {
    config.allows_tls12 = number_of(*least) <= 12;
    if (number_of(*least) < 12) {
      warnings.push_back(least->describe("TLS 1.2 is the oldest version that is served"));
    }
  }
  if (const auto most = tls.find("max_version")) {
    if (number_of(*most) < 12) most->refuse("TLS 1.2 is the oldest version that is served");
    config.allows_tls13 = number_of(*most) == 13;
    if (!config.allows_tls12 && !config.allows_tls13) most->refuse("is below min_version");
  }
}

void read_algorithms(const YamlSection& tls, TlsConfig& config) {
  if (const auto suites = tls.find("cipher_suites")) {
    for (const YamlValue& suite : suites->items()) config.cipher_suites.push_back(suite.text());
  }
  if (const auto curves = tls.find("curve_preferences")) {
    for (const YamlValue& curve : curves->items()) {
      config.curves.push_back(curve.choice<std::string>({{"X25519", "X25519"},
                                                         {"CurveP256", "P-256"},
                                                         {"CurveP384", "P-384"},
                                                         {"CurveP521", "P-521"}}));
    }
  }
  if (const auto prefers = tls.find("prefer_server_cipher_suites")) {
    config.prefers_own_ciphers = prefers->boolean();
  }
}

// Even without a certificate these ask for protection, so plain HTTP must not be served.
bool asks_for_tls(const YamlSection& tls) {
  const auto is_set = [&](const char* key) { return tls.find(key).has_value(); };
  const auto has_items = [&](const char* key) {
    const auto list = tls.find(key);
    return list && !list->items().empty();
  };
  const auto type = tls.find("client_auth_type");
  return (type && type->text() != "NoClientCert") ||
         std::ranges::any_of(std::vector{"cert", "cert_file", "key", "key_file", "client_ca",
                                         "client_ca_file", "min_version", "max_version"},
                             is_set) ||
         std::ranges::any_of(
             std::vector{"client_allowed_sans", "cipher_suites", "curve_preferences"}, has_items);
}

}  // namespace

std::optional<TlsConfig> read_tls_section(const YamlSection& tls,
                                          const std::filesystem::path& folder, Warnings& warnings) {
  tls.allow_only({"cert_file", "key_file", "client_ca_file", "cert", "key", "client_ca",
                  "client_auth_type", "client_allowed_sans", "min_version", "max_version",
                  "cipher_suites", "curve_preferences", "prefer_server_cipher_suites"});
  if (!asks_for_tls(tls)) return std::nullopt;
  TlsConfig config{required_pem_in(tls, "cert", folder, warnings),
                   required_pem_in(tls, "key", folder, warnings),
                   pem_in(tls, "client_ca", folder, warnings)};
  read_client_auth(tls, config, warnings);
  read_allowed_sans(tls, config, warnings);
  read_versions(tls, config, warnings);
  read_algorithms(tls, config);
  return config;
}

}  // namespace rdma
