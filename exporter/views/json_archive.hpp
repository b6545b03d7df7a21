#pragma once

#include "base/error.hpp"
#include "exporter/views/json_fields.hpp"

// Writes a report as JSON and reads it back, from one list of its fields: a function
// `fields(json, value)` that serves both directions.
namespace rdma {

// A figure that is written without its fraction.
struct Whole {
  double& value;
};

class JsonWriter {
 public:
  explicit JsonWriter(Json& object) : object_(object) {}

  // An empty text and an absent value are left out.
  void operator()(const std::string& name, const std::string& text) {
    put_text(object_, name, text);
  }
  void operator()(const std::string& name, Whole figure) {
    put_number(object_, name, figure.value);
  }
  template <typename Value>
  void operator()(const std::string& name, const std::optional<Value>& value) {
    if (value) (*this)(name, *value);
  }
  template <typename Value>
  void operator()(const std::string& name, const Value& value) {
    object_[name] = json_of(value);
  }

  // A member that the reader has no use for.
  template <typename Value>
  void derived(const std::string& name, const Value& value) {
    (*this)(name, value);
  }
  // For members that are not always there. Gives whether to go on with this one.
  static bool has(const std::string& /*name*/, bool is_there) { return is_there; }

 private:
  template <typename Value>
  static Json json_of(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value>) {
      return value;
    } else if constexpr (std::is_same_v<Value, std::string>) {
      return printable(value);
    } else if constexpr (requires { value.begin(); }) {
      Json list = Json::array();
      for (const auto& item : value) list.push_back(json_of(item));
      return list;
    } else {
      Json object = Json::object();
      JsonWriter writer(object);
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): fields() may change it
      Value copy = value;
      fields(writer, copy);
      return object;
    }
  }

  Json& object_;
};

// The text comes from a port that any user may have opened, so this throws if anything is unfit.
class JsonReader {
 public:
  explicit JsonReader(const Json& object) : object_(object) {}

  void operator()(const std::string& name, std::string& text) const {
    text = object_.value(name, "");
  }
  void operator()(const std::string& name, Whole figure) const { (*this)(name, figure.value); }
  template <typename Value>
  void operator()(const std::string& name, std::optional<Value>& value) const {
    if (object_.contains(name)) (*this)(name, value.emplace());
  }
  template <typename Value>
  void operator()(const std::string& name, Value& value) const {
    read(object_.at(name), value);
  }

  template <typename Value>
  static void derived(const std::string& /*name*/, const Value& /*value*/) {}
  bool has(const std::string& name, bool /*is_there*/) const { return object_.contains(name); }

 private:
  template <typename Value>
  static void read(const Json& json, Value& value) {
    if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
      json.get_to(value);
      if constexpr (std::is_floating_point_v<Value>) {
        if (!(value >= 0 && value < 1e30)) throw std::out_of_range("an amount is out of range");
      }
    } else if constexpr (requires { value.begin(); }) {
      for (const Json& entry : json.get_ref<const Json::array_t&>()) {
        typename Value::value_type item{};
        read(entry, item);
        value.insert(value.end(), std::move(item));
      }
    } else {
      JsonReader reader(json);
      fields(reader, value);
    }
  }

  const Json& object_;
};

// The members of a process, as put_process() writes them.
void fields(JsonWriter& json, const Owner& process);
void fields(JsonReader& json, Owner& process);

// Throws if the text is no JSON, or is nested too deeply.
Json parse_shallow_json(std::string_view text);

template <typename Report>
std::string write_report(Report report) {
  Json document = Json::object();
  JsonWriter writer(document);
  fields(writer, report);
  return document.dump() + "\n";
}

// `what` is for the error, such as "a list of leaks".
template <typename Report>
Result<Report> read_report(std::string_view text, const std::string& what) {
  try {
    const Json document = parse_shallow_json(text);
    JsonReader reader(document);
    Report report;
    fields(reader, report);
    return report;
  } catch (const std::exception&) {
    return fail(Reason::malformed, "the answer is not " + what);
  }
}

}  // namespace rdma
