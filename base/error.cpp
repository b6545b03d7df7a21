#include "base/error.hpp"

#include <cerrno>
#include <system_error>

namespace rdma {
namespace {

Reason reason_of_errno(int code) {
  switch (code) {
    case EOPNOTSUPP:
    case EPROTONOSUPPORT:
    case ENOSYS:
      return Reason::unsupported;
    case EPERM:
    case EACCES:
    case EAFNOSUPPORT:  // what systemd's RestrictAddressFamilies answers
      return Reason::denied;
    case ENOENT:
    case ENOTDIR:
    case ENODEV:
    case ESRCH:
      return Reason::vanished;
    case ETIMEDOUT:
      return Reason::timed_out;
    default:
      return Reason::failed;
  }
}

}  // namespace

std::string_view name_of(Reason reason) {
  switch (reason) {
    case Reason::unsupported:
      return "unsupported";
    case Reason::denied:
      return "denied";
    case Reason::vanished:
      return "vanished";
    case Reason::malformed:
      return "malformed";
    case Reason::timed_out:
      return "timed_out";
    case Reason::limit:
      return "limit";
    case Reason::failed:
      break;
  }
  return "failed";
}

Failure fail(Reason reason, std::string message) { return fail(Error{reason, std::move(message)}); }

bool is_shortage(const Error& error) {
  return error.code == EMFILE || error.code == ENFILE || error.code == ENOMEM;
}

Failure fail_with_errno(int code, std::string_view action) {
  return fail(Error{reason_of_errno(code),
                    std::string(action) + ": " + std::generic_category().message(code), code});
}

}  // namespace rdma
