#include "exporter/http/throttled_log.hpp"

namespace rdma {

void ThrottledLog::note(LogLevel level, std::string_view message, LogFields fields, Time now) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[message];
  ++entry.occurrences;
  if (now < entry.quiet_until ||
      (entry.writing.valid() && entry.writing.wait_for(Duration()) != std::future_status::ready)) {
    return;
  }
  entry.quiet_until = now + std::chrono::minutes(1);
  fields.emplace_back("total", std::to_string(entry.occurrences));
  try {
    entry.writing = std::async(std::launch::async, std::cref(log_), level, message, fields);
  } catch (const std::system_error&) {
    log_(level, message, fields);  // No thread can be created, and this line may say why.
  }
}

}  // namespace rdma
