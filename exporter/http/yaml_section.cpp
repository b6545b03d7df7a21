#include "exporter/http/yaml_section.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "exporter/http/yaml_text.hpp"

namespace rdma {
namespace {

// Catches malformed files that yaml-cpp accepts.
class DocumentGuard : public YAML::EventHandler {
 public:
  static void check(const std::string& document, const std::vector<std::string>& vital_keys) {
    std::istringstream stream(document);
    YAML::Parser parser(stream);
    DocumentGuard guard;
    while (parser.HandleNextDocument(guard)) {
    }
    for (const std::string& key : vital_keys) guard.check_key_was_parsed(document, key);
    check_directives(document);
  }

 private:
  using Mark = YAML::Mark;
  using Style = YAML::EmitterStyle::value;

  // yaml-cpp skips a line that starts with %, taking it for a directive that it does not know.
  static void check_directives(const std::string& document) {
    const RE2 with_key(R"((?m)^(%[ \t]*[^\s:]+[ \t]*:)(?:\s|$))", RE2::Latin1);
    re2::StringPiece found;
    if (!RE2::PartialMatch(document, with_key, &found)) return;
    throw std::invalid_argument(
        fmt::format("line {}: a setting cannot start with %; a comment starts with #",
                    line_of(document, found)));
  }

  static std::ptrdiff_t line_of(const std::string& document, re2::StringPiece part) {
    return std::count(document.data(), part.data(), '\n') + 1;
  }

  // A stray quote, tag, anchor or directive can make a key part of something else.
  void check_key_was_parsed(const std::string& document, const std::string& key) const {
    if (scalars_.contains(key)) return;
    const RE2 as_key(R"((?m)^(?:[^#\n]*[ \t{,"'%&!])?()" + key + R"()["']?[ \t]*:(?:\s|$))",
                     RE2::Latin1);
    re2::StringPiece found;
    if (!RE2::PartialMatch(document, as_key, &found)) return;
    throw std::invalid_argument(
        fmt::format("line {}: {} is not read as a key; look for a stray character before it",
                    line_of(document, found), key));
  }

  void OnDocumentStart(const Mark& mark) override {
    // yaml-cpp reads a stray comma as an endless series of empty documents.
    if (std::exchange(position_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "stray text");
  }
  void OnDocumentEnd() override {}
  void OnNull(const Mark& /*at*/, YAML::anchor_t /*id*/) override {}
  void OnAlias(const Mark& /*at*/, YAML::anchor_t /*id*/) override {}
  void OnScalar(const Mark& /*at*/, const std::string& /*tag*/, YAML::anchor_t /*id*/,
                const std::string& text) override {
    scalars_.insert(text);
  }
  void OnSequenceStart(const Mark& /*at*/, const std::string& /*tag*/, YAML::anchor_t /*id*/,
                       Style /*style*/) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const Mark& /*at*/, const std::string& /*tag*/, YAML::anchor_t /*id*/,
                  Style /*style*/) override {}
  void OnMapEnd() override {}

  int position_ = -1;
  std::set<std::string> scalars_;
};

}  // namespace

YamlValue YamlValue::parse(const std::string& bytes, const std::vector<std::string>& vital_keys) {
  try {
    // If the file ends in a newline, yaml-cpp lets an unclosed quote swallow the rest of it. If the
    // file ends in a comment, it reports the error.
    const std::string closed = normalize_yaml_text(bytes) + "\n#";
    DocumentGuard::check(closed, vital_keys);
    std::vector<YAML::Node> settings;
    for (const YAML::Node& one : YAML::LoadAll(closed)) {
      if (!one.IsNull()) settings.push_back(one);
    }
    if (settings.empty()) return {YAML::Node(), "", 0};
    if (settings.size() > 1) throw std::invalid_argument("holds more than one YAML document");
    return {settings.front(), "", 0};
  } catch (const YAML::Exception& error) {
    throw std::invalid_argument(
        fmt::format("line {}: not valid YAML: {}", error.mark.line + 1, error.msg));
  }
}

void YamlValue::refuse(const std::string& why) const { throw std::invalid_argument(describe(why)); }

std::string YamlValue::describe(const std::string& remark) const {
  return line_ == 0 ? remark : fmt::format("line {}: {}: {}", line_, name_, remark);
}

bool YamlValue::is_unset() const {
  return node_.IsNull() || (node_.IsScalar() && node_.Scalar().empty());
}

const std::string& YamlValue::text() const {
  if (!node_.IsScalar() || node_.Scalar().empty()) refuse("expected a value");
  if (node_.Scalar().find('\0') != std::string::npos) refuse("contains a NUL character");
  return node_.Scalar();
}

bool YamlValue::boolean() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(node_, value)) refuse("expected true or false");
  return value;
}

std::vector<YamlValue> YamlValue::items() const {
  if (!node_.IsSequence()) refuse("expected a list");
  std::vector<YamlValue> items;
  for (const YAML::Node& item : node_) items.push_back({item, name_, item.Mark().line + 1});
  return items;
}

YamlSection::YamlSection(const YamlValue& whole) : whole_(whole) {
  if (whole.is_unset()) return;
  if (!whole.node_.IsMap()) whole.refuse("expected keys with values");
  for (const auto& entry : whole.node_) {
    // yaml-cpp does not know YAML's merge key.
    if (entry.first.Scalar() == "<<" && entry.second.IsMap()) {
      for (const auto& merged : entry.second) add(merged.first, merged.second);
    } else {
      add(entry.first, entry.second);
    }
  }
}

void YamlSection::add(const YAML::Node& key, const YAML::Node& value) {
  const int line = key.Mark().line + 1;
  const std::string name = YamlValue(key, "a key", line).text();
  // Without a space after the colon, a secret value becomes part of its key.
  const std::size_t colon = name.find(':');
  const std::string shown = colon == std::string::npos ? name : name.substr(0, colon) + ":...";
  const YamlValue entry(value, whole_.name_.empty() ? shown : whole_.name_ + "." + shown, line);
  if (!entries_.emplace(name, entry).second) entry.refuse("is given twice");
}

void YamlSection::allow_only(const std::vector<std::string>& keys) const {
  for (const auto& [key, value] : entries_) {
    if (std::find(keys.begin(), keys.end(), key) != keys.end()) continue;
    value.refuse(fmt::format("is not supported; the keys here are {}", fmt::join(keys, ", ")));
  }
}

std::optional<YamlValue> YamlSection::find(const std::string& key) const {
  const auto found = entries_.find(key);
  if (found == entries_.end() || found->second.is_unset()) return std::nullopt;
  return found->second;
}

}  // namespace rdma
