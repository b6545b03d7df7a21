#include "host/trace/errno_name.hpp"

#include <array>
#include <cerrno>
#include <mutex>

#include "host/trace/libiberty.hpp"

namespace rdma {

// glibc's own strerrorname_np is newer than the oldest systems that are supported, and libiberty's
// list ends before EDQUOT.
std::string errno_name(int code) {
  constexpr std::array kLater = {"EDQUOT",     "ENOMEDIUM",       "EMEDIUMTYPE", "ECANCELED",
                                 "ENOKEY",     "EKEYEXPIRED",     "EKEYREVOKED", "EKEYREJECTED",
                                 "EOWNERDEAD", "ENOTRECOVERABLE", "ERFKILL",     "EHWPOISON"};
  static_assert(EDQUOT + kLater.size() - 1 == EHWPOISON);
  if (code >= EDQUOT && code <= EHWPOISON)
    return kLater.at(static_cast<std::size_t>(code - EDQUOT));
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const char* const name = ::strerrno(code);
  const bool is_named = name != nullptr && !std::string_view(name).starts_with("Error");
  return is_named ? name : std::to_string(code);
}

}  // namespace rdma
