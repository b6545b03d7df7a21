#include "host/capture_file.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <bit>
#include <nlohmann/json.hpp>

#include "base/strings.hpp"
#include "host/gzip.hpp"

namespace rdma {
namespace {

using Record = nlohmann::ordered_json;

constexpr std::string_view kFormatName = "rdma-resource-exporter capture";
constexpr std::string_view kByteOrder =
    std::endian::native == std::endian::little ? "little" : "big";
// Large enough for the biggest file that a Host reads, even with every byte escaped.
constexpr std::size_t kMaxRecordBytes = 8U << 20U;
constexpr std::size_t kMaxRecordMembers = 64;
constexpr std::size_t kEndRecordBytes = 32;
constexpr std::chrono::milliseconds kLatestPass = std::chrono::years(10);

// Maps each byte to U+0000..U+00FF, so that ASCII stays readable and any bytes survive JSON.
std::string bytes_to_text(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) utf8::append(static_cast<unsigned char>(byte), text);
  return text;
}

std::string bytes_to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  for (const char byte : bytes) {
    const auto value = static_cast<unsigned char>(byte);
    hex.append({kDigits[value >> 4U], kDigits[value & 0xFU]});
  }
  return hex;
}

std::string line_of(const Record& record) { return record.dump(-1, ' ', true) + "\n"; }

std::string lines_of(const Question& question, const Answer& answer) {
  const auto encode = question.is_netlink() ? bytes_to_hex : bytes_to_text;
  Record asked = {{"ask", question.operation}, {"about", encode(question.subject)}};
  if (question.netns != 0) asked["netns"] = question.netns;
  std::string lines = line_of(asked);
  for (const std::string& part : answer.parts) lines += line_of({{"data", encode(part)}});
  if (!answer.error) return lines;
  return lines + line_of({{"error", name_of(answer.error->reason)},
                          {"message", bytes_to_text(answer.error->message)},
                          {"errno", answer.error->code}});
}

Failure too_large(const CaptureLimits& limits) {
  return fail(Reason::limit, fmt::format("a capture holds at most {} MiB, {} records and {} passes",
                                         limits.bytes >> 20U, limits.records, limits.passes));
}

void require_that(bool condition, const char* otherwise) {
  if (!condition) throw std::invalid_argument(otherwise);
}

std::string text_to_bytes(const Record& text) {
  std::string bytes;
  for (const char32_t character : utf8::utf8to32(text.get_ref<const std::string&>())) {
    require_that(character <= 0xFF, "a character is no byte");
    bytes.push_back(static_cast<char>(character));
  }
  return bytes;
}

std::string hex_to_bytes(const Record& text) {
  const std::string_view hex = text.get_ref<const std::string&>();
  require_that(hex.size() % 2 == 0, "half a byte");
  std::string bytes(hex.size() / 2, '\0');
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const auto byte = parse_number<std::uint8_t>(hex.substr(2 * at, 2), 16);
    require_that(byte.has_value(), "not hexadecimal");
    bytes[at] = static_cast<char>(*byte);
  }
  return bytes;
}

std::uint64_t whole_number(const Record& value, std::uint64_t most = UINT64_MAX) {
  require_that(value.is_number_unsigned() && value.get<std::uint64_t>() <= most, "a bad number");
  return value.get<std::uint64_t>();
}

Reason reason_named(const Record& name) {
  for (int reason = 0; reason <= static_cast<int>(Reason::failed); ++reason) {
    if (name == name_of(static_cast<Reason>(reason))) return static_cast<Reason>(reason);
  }
  throw std::invalid_argument("an unknown kind of error");
}

// Returns a discarded value if the line is not JSON, or would be too costly to parse.
Record parse_record(std::string_view line) {
  if (line.size() > kMaxRecordBytes) return Record::value_t::discarded;
  std::size_t members = 0;
  const auto guard = [&](int depth, Record::parse_event_t event, const Record& /*parsed*/) {
    members += event == Record::parse_event_t::key ? 1 : 0;
    require_that(depth <= 2 && members <= kMaxRecordMembers, "too deep or wide");
    return true;
  };
  try {
    return Record::parse(line, guard, false);
  } catch (const std::invalid_argument&) {
    return Record::value_t::discarded;
  }
}

class CaptureReader {
 public:
  CaptureReader(std::string_view text, const CaptureLimits& limits)
      : rest_(text), limits_(limits) {}

  Result<Capture> read() && {
    try {
      if (const auto header = read_header(next_record()); !header) return fail(header.error());
      while (!trim(rest_).empty()) {
        const Record record = next_record();
        if (!record.is_object() && rest_.empty()) break;
        require_that(record.is_object(), "not a JSON object");
        if (record.contains("end")) return finish(record);
        add(record);
        if (records_ >= limits_.records || capture_.passes.size() > limits_.passes) {
          return too_large(limits_);
        }
      }
      return fail(Reason::malformed, "the capture is cut short");
    } catch (const Record::exception&) {
      return damaged("a member is missing or of the wrong type");
    } catch (const std::invalid_argument& error) {
      return damaged(error.what());
    }
  }

 private:
  Record next_record() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    ++records_;
    return parse_record(line);
  }

  Failure damaged(std::string_view fault) const {
    return fail(Reason::malformed,
                fmt::format("the capture is damaged at line {}: {}", records_, fault));
  }

  Result<void> read_header(const Record& record) {
    if (!record.contains("format") || record.at("format") != kFormatName) {
      return fail(Reason::malformed, "not a capture");
    }
    const std::uint64_t version = whole_number(record.at("version"));
    require_that(version > 0, "a bad version");
    if (version > kCaptureVersion) {
      return fail(Reason::unsupported,
                  fmt::format("the capture has format version {}; this program reads up to {}, "
                              "so use a newer one",
                              version, kCaptureVersion));
    }
    if (record.at("byte_order") != kByteOrder) {
      return fail(Reason::unsupported, "the capture is from a machine of the other byte order");
    }
    CaptureHeader& header = capture_.header;
    header.exporter_version = text_to_bytes(record.at("exporter"));
    header.created = text_to_bytes(record.at("created"));
    header.max_dumped_objects = whole_number(record.at("limit_dump"));
    header.has_all_namespaces = record.at("netns_all").get<bool>();
    for (const Record& name : record.at("excluded_devices").get_ref<const Record::array_t&>()) {
      header.excluded_devices.push_back(text_to_bytes(name));
    }
    return {};
  }

  void add(const Record& record) {
    std::vector<RecordedPass>& passes = capture_.passes;
    if (record.contains("pass")) {
      const std::chrono::milliseconds time(whole_number(record.at("pass"), kLatestPass.count()));
      require_that(passes.empty() || time > passes.back().time, "passes out of order");
      passes.push_back({time, {}});
      return;
    }
    require_that(!passes.empty(), "a record outside any pass");
    auto& calls = passes.back().calls;
    if (record.contains("ask")) {
      Question& question = calls.emplace_back().first;
      question.netns = record.contains("netns") ? whole_number(record.at("netns")) : 0;
      question.operation = record.at("ask").get<std::string>();
      question.subject = decode(question, record.at("about"));
      return;
    }
    require_that(!calls.empty(), "an answer without a question");
    auto& [question, answer] = calls.back();
    if (record.contains("error")) {
      answer.error = Error{reason_named(record.at("error")), text_to_bytes(record.at("message")),
                           static_cast<int>(whole_number(record.at("errno"), INT32_MAX))};
    } else {
      answer.parts.push_back(decode(question, record.at("data")));
    }
  }

  static std::string decode(const Question& question, const Record& text) {
    return question.is_netlink() ? hex_to_bytes(text) : text_to_bytes(text);
  }

  Capture finish(const Record& record) {
    require_that(whole_number(record.at("end")) == records_ - 1, "lines are missing or added");
    require_that(!capture_.passes.empty(), "there is no pass");
    require_that(trim(rest_).empty(), "more follows the end");
    return std::move(capture_);
  }

  std::string_view rest_;
  const CaptureLimits& limits_;
  std::size_t records_ = 0;
  Capture capture_;
};

}  // namespace

CaptureWriter::CaptureWriter(const CaptureHeader& header, CaptureLimits limits) : limits_(limits) {
  Record excluded = Record::array();
  for (const std::string& name : header.excluded_devices) excluded.push_back(bytes_to_text(name));
  text_ = line_of({{"format", kFormatName},
                   {"version", kCaptureVersion},
                   {"exporter", bytes_to_text(header.exporter_version)},
                   {"created", bytes_to_text(header.created)},
                   {"byte_order", kByteOrder},
                   {"limit_dump", header.max_dumped_objects},
                   {"netns_all", header.has_all_namespaces},
                   {"excluded_devices", excluded}});
}

Result<void> CaptureWriter::add(const RecordedPass& pass) {
  const std::size_t old_size = text_.size();
  std::size_t records = records_ + 1;
  const auto fits = [&] {
    return text_.size() + kEndRecordBytes <= limits_.bytes && records < limits_.records &&
           passes_ < limits_.passes && pass.time <= kLatestPass;
  };
  text_ += line_of({{"pass", pass.time.count()}});
  for (const auto& [question, answer] : pass.calls) {
    if (!fits()) break;
    text_ += lines_of(question, answer);
    records += 1 + answer.parts.size() + (answer.error ? 1 : 0);
  }
  if (!fits()) {
    text_.resize(old_size);
    return too_large(limits_);
  }
  records_ = records;
  ++passes_;
  return {};
}

std::string CaptureWriter::finish() && {
  constexpr int kGzipLevel = 6;
  return gzip(text_.append(line_of({{"end", records_}})), kGzipLevel);
}

Result<Capture> parse_capture(std::string content, CaptureLimits limits) {
  if (is_gzip(content)) {
    auto unpacked = gunzip(content, limits.bytes);
    if (!unpacked && unpacked.error().reason == Reason::limit) return too_large(limits);
    if (!unpacked) return fail(Reason::malformed, "the capture is cut short or damaged");
    content = std::move(*unpacked);
  }
  if (content.size() > limits.bytes) return too_large(limits);
  return CaptureReader(content, limits).read();
}

}  // namespace rdma
