#pragma once

#include <filesystem>

#include "exporter/http/web_config.hpp"
#include "exporter/http/yaml_section.hpp"

namespace rdma {

// Reads the web config's tls_server_config, and the files that it names relative to `folder`.
// Returns nothing if the section leaves TLS off. Throws as YamlSection does.
std::optional<TlsConfig> read_tls_section(const YamlSection& tls,
                                          const std::filesystem::path& folder, Warnings& warnings);

}  // namespace rdma
