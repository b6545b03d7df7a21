#pragma once

#include <string>

namespace rdma {

// Converts a YAML file to UTF-8 in which every line ends in LF. Go's YAML parser, which
// node_exporter uses, also ends a line at CR, NEL, LS and PS. yaml-cpp does not, so a comment would
// swallow the settings after it. Throws std::invalid_argument if the file is not text.
std::string normalize_yaml_text(const std::string& bytes);

}  // namespace rdma
