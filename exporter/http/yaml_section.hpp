#pragma once

#include <yaml-cpp/yaml.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

// Reads YAML strictly. Anything unexpected throws std::invalid_argument. The message names the line
// and the key, but never the value, which may be a secret.
namespace rdma {

class YamlValue {
 public:
  // Refuses a file in which one of `vital_keys` is written as a key but parsed as something else.
  static YamlValue parse(const std::string& bytes, const std::vector<std::string>& vital_keys);

  [[noreturn]] void refuse(const std::string& why) const;

  // Puts the line and the key before a remark on this value.
  std::string describe(const std::string& remark) const;

  // True for null and "", which the toolkit reads as if the key were absent.
  bool is_unset() const;
  const std::string& text() const;
  bool boolean() const;
  std::vector<YamlValue> items() const;

  template <typename Meaning>
  Meaning choice(const std::vector<std::pair<std::string, Meaning>>& choices) const {
    std::string names;
    for (const auto& [name, meaning] : choices) {
      if (name == text()) return meaning;
      names += (names.empty() ? "" : ", ") + name;
    }
    refuse("expected one of " + names);
  }

 private:
  friend class YamlSection;

  YamlValue(const YAML::Node& node, std::string name, int line)
      : node_(node), name_(std::move(name)), line_(line) {}

  const YAML::Node node_;  // assigning to a node would change the document
  const std::string name_;
  const int line_;  // 0 for the whole document
};

// A mapping in which no key is repeated.
class YamlSection {
 public:
  explicit YamlSection(const YamlValue& whole);

  void allow_only(const std::vector<std::string>& keys) const;
  // Returns nothing if the key is absent or its value is unset.
  std::optional<YamlValue> find(const std::string& key) const;

  const YamlValue& whole() const { return whole_; }
  const std::map<std::string, YamlValue>& entries() const { return entries_; }

 private:
  void add(const YAML::Node& key, const YAML::Node& value);

  YamlValue whole_;
  std::map<std::string, YamlValue> entries_;
};

}  // namespace rdma
