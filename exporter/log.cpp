#include "exporter/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

#include "base/printable.hpp"

namespace rdma {

std::string format_log_fields(LogFormat format, const LogFields& fields) {
  const bool is_json = format == LogFormat::json;
  std::string line;
  for (const auto& [key, raw] : fields) {
    if (raw.empty()) continue;
    // Printable text has no control character but newline, so this quoting is JSON's too.
    const std::string value = printable(raw);
    line.append(is_json ? ",\"" : " ").append(key).append(is_json ? "\":" : "=");
    if (is_json || value.find_first_of(" =\"\\\n") != std::string::npos) {
      append_quoted(line, value);
    } else {
      line += value;
    }
  }
  return line;
}

Log make_stderr_log(LogLevel least, LogFormat format) {
  const auto logger =
      std::make_shared<spdlog::logger>("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_pattern(format == LogFormat::json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ"%v})"
                                                : "time=%Y-%m-%dT%H:%M:%S.%eZ%v",
                      spdlog::pattern_time_type::utc);
  return [=](LogLevel level, std::string_view message, const LogFields& fields) {
    if (level < least) return;
    static constexpr std::array kNames = {"debug", "info", "warn", "error"};
    LogFields all{{"level", kNames.at(static_cast<std::size_t>(level))},
                  {"msg", std::string(message)}};
    all.insert(all.end(), fields.begin(), fields.end());
    const std::string line = format_log_fields(format, all);
    logger->log(spdlog::level::info, spdlog::string_view_t(line));
  };
}

}  // namespace rdma
