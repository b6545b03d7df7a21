#include "host/trace/errno_name.hpp"

#include <mutex>

#include "host/trace/libiberty.hpp"

namespace rdma {

// glibc's own strerrorname_np is newer than the oldest systems that are supported.
std::string errno_name(int code) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const char* const name = ::strerrno(code);
  const bool is_named = name != nullptr && !std::string_view(name).starts_with("Error");
  return is_named ? name : std::to_string(code);
}

}  // namespace rdma
