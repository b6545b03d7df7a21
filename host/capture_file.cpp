#include "host/capture_file.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/strings.hpp"
#include "host/files.hpp"
#include "host/gzip.hpp"
#include "host/line_reader.hpp"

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
  const auto* const first = reinterpret_cast<const unsigned char*>(bytes.data());
  return fmt::format("{:02x}", fmt::join(first, first + bytes.size(), ""));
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

// The parser has checked that the text is UTF-8.
std::string text_to_bytes(const Record& record) {
  const auto& text = record.get_ref<const std::string&>();
  std::string bytes;
  bytes.reserve(text.size());
  for (auto at = text.begin(); at != text.end();) {
    const auto character = utf8::unchecked::next(at);
    require_that(character <= 0xFF, "a character is no byte");
    bytes.push_back(static_cast<char>(character));
  }
  return bytes;
}

std::string hex_to_bytes(std::string_view hex) {
  require_that(hex.size() % 2 == 0, "half a byte");
  std::string bytes(hex.size() / 2, '\0');
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const char* const digits = hex.data() + 2 * at;
    unsigned char value = 0;
    require_that(std::from_chars(digits, digits + 2, value, 16).ptr == digits + 2,
                 "not hexadecimal");
    bytes[at] = static_cast<char>(value);
  }
  return bytes;
}

// Takes `before` and then a JSON string's text off the line, if that is ASCII without escapes.
std::optional<std::string_view> take_plain_string(std::string_view& line, std::string_view before) {
  const auto rest = after(line, before);
  if (!rest) return std::nullopt;
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  const std::string_view text(rest->begin(), std::ranges::find_if_not(*rest, is_plain));
  line = rest->substr(text.size());
  return text;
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
  CaptureReader(ByteSource source, const CaptureLimits& limits)
      : lines_(std::move(source), limits.bytes, kMaxRecordBytes), limits_(limits) {}

  Result<Capture> read() && {
    const auto outcome = read_records();
    // Damage to the gzip data shows only at its end, and explains any bad record before that.
    if (const auto whole = lines_.finish(); !whole) {
      if (whole.error().reason == Reason::limit) return too_large(limits_);
      return fail(Reason::malformed, "the capture is cut short or damaged");
    }
    if (!outcome) return fail(outcome.error());
    return Capture{std::move(header_), std::move(writer_).finish()};
  }

 private:
  Result<void> read_records() {
    try {
      if (auto header = read_header(parse_record(next_line())); !header) return header;
      while (true) {
        const std::string_view line = next_line();
        if (!add_plain(line)) {
          const Record record = parse_record(line);
          const bool is_blank = trim(line).empty();
          if (!record.is_object() && (is_blank ? lines_.is_rest_blank() : lines_.is_at_end())) {
            return fail(Reason::malformed, "the capture is cut short");
          }
          require_that(record.is_object(), "not a JSON object");
          if (record.contains("end")) return check_end(record);
          add(record);
        }
        if (records_ >= limits_.records || writer_.tape().size() > limits_.passes) {
          return too_large(limits_);
        }
      }
    } catch (const Record::exception&) {
      return damaged("a member is missing or of the wrong type");
    } catch (const std::invalid_argument& error) {
      return damaged(error.what());
    }
  }

  std::string_view next_line() {
    ++records_;
    return lines_.next_line();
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
    CaptureHeader& header = header_;
    header.exporter_version = text_to_bytes(record.at("exporter"));
    header.created = text_to_bytes(record.at("created"));
    header.max_dumped_objects = whole_number(record.at("limit_dump"));
    header.has_all_namespaces = record.at("netns_all").get<bool>();
    for (const Record& name : record.at("excluded_devices").get_ref<const Record::array_t&>()) {
      header.excluded_devices.push_back(text_to_bytes(name));
    }
    return {};
  }

  // Most records of a large capture are of two simple forms, on which the JSON parser would spend
  // nine tenths of a replay. False for any other line.
  bool add_plain(std::string_view line) {
    if (line.size() > kMaxRecordBytes || writer_.question() == nullptr) return false;
    if (const auto data = take_plain_string(line, R"({"data":")")) {
      if (line != R"("})") return false;
      writer_.add_part(writer_.question()->is_netlink() ? hex_to_bytes(*data) : std::string(*data));
      return true;
    }
    const auto operation = take_plain_string(line, R"({"ask":")");
    const auto about = take_plain_string(line, R"(","about":")");
    if (!operation || !about || line != R"("})") return false;
    writer_.ask({0, std::string(*operation),
                 *operation == Question::kNetlink ? hex_to_bytes(*about) : std::string(*about)});
    return true;
  }

  void add(const Record& record) {
    const Tape& passes = writer_.tape();
    if (record.contains("pass")) {
      const std::chrono::milliseconds time(whole_number(record.at("pass"), kLatestPass.count()));
      require_that(passes.size() == 0 || time > passes.time_of(passes.size() - 1),
                   "passes out of order");
      writer_.begin_pass(time);
      return;
    }
    require_that(passes.size() > 0, "a record outside any pass");
    if (record.contains("ask")) {
      Question question;
      question.netns = record.contains("netns") ? whole_number(record.at("netns")) : 0;
      question.operation = record.at("ask").get<std::string>();
      question.subject = decode(question, record.at("about"));
      writer_.ask(std::move(question));
      return;
    }
    require_that(writer_.question() != nullptr, "an answer without a question");
    if (record.contains("error")) {
      writer_.set_error({reason_named(record.at("error")), text_to_bytes(record.at("message")),
                         static_cast<int>(whole_number(record.at("errno"), INT32_MAX))});
    } else {
      writer_.add_part(decode(*writer_.question(), record.at("data")));
    }
  }

  static std::string decode(const Question& question, const Record& text) {
    return question.is_netlink() ? hex_to_bytes(text.get_ref<const std::string&>())
                                 : text_to_bytes(text);
  }

  Result<void> check_end(const Record& record) {
    require_that(whole_number(record.at("end")) == records_ - 1, "lines are missing or added");
    require_that(writer_.tape().size() > 0, "there is no pass");
    require_that(lines_.is_rest_blank(), "more follows the end");
    return {};
  }

  LineReader lines_;
  const CaptureLimits& limits_;
  std::size_t records_ = 0;
  CaptureHeader header_;
  TapeWriter writer_;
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

Result<Capture> parse_capture(std::string_view content, CaptureLimits limits) {
  return CaptureReader([&] { return std::exchange(content, {}); }, limits).read();
}

Result<Capture> read_capture(const std::string& path, CaptureLimits limits) {
  auto file = UserFile::open(path, limits.bytes);
  if (!file) return fail(file.error());
  std::optional<Error> unreadable;
  const auto next_piece = [&] {
    auto piece = file->next_piece();
    if (!piece) unreadable = piece.error();
    return piece;
  };
  auto capture = CaptureReader(next_piece, limits).read();
  if (unreadable) return fail(*unreadable);
  if (!capture) capture.error().message.insert(0, path + ": ");
  return capture;
}

}  // namespace rdma
