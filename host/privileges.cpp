#include "host/privileges.hpp"

#include <sys/prctl.h>

#include <cerrno>
#include <memory>

namespace rdma {
namespace {

using CapabilitySets = std::unique_ptr<std::remove_pointer_t<cap_t>, int (*)(void*)>;

CapabilitySets own_sets() { return {cap_get_proc(), cap_free}; }

void clear_others(const CapabilitySets& sets, cap_flag_t set, const Capabilities& kept) {
  for (cap_value_t one = 0; one < cap_max_bits(); ++one) {
    if (!kept.contains(one)) cap_set_flag(sets.get(), set, 1, &one, CAP_CLEAR);
  }
}

}  // namespace

bool has_capability(cap_value_t capability) {
  cap_flag_value_t value = CAP_CLEAR;
  return cap_get_flag(own_sets().get(), capability, CAP_EFFECTIVE, &value) == 0 && value == CAP_SET;
}

Result<void> keep_only(const Capabilities& kept) {
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) {
    return fail_with_errno(errno, "setting no-new-privileges");
  }
  ::prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
  if (has_capability(CAP_SETPCAP)) {
    for (cap_value_t one = 0; one < cap_max_bits(); ++one) cap_drop_bound(one);
  }
  const CapabilitySets sets = own_sets();
  clear_others(sets, CAP_PERMITTED, kept);
  // A service that has nothing to drop may be forbidden to call capset.
  if (cap_compare(sets.get(), own_sets().get()) == 0) return {};
  clear_others(sets, CAP_EFFECTIVE, kept);
  clear_others(sets, CAP_INHERITABLE, {});
  if (cap_set_proc(sets.get()) != 0) return fail_with_errno(errno, "dropping capabilities");
  return {};
}

bool works_with_only(const Capabilities& kept, const std::function<bool()>& test) {
  const CapabilitySets before = own_sets();
  const CapabilitySets trial = own_sets();
  clear_others(trial, CAP_EFFECTIVE, kept);
  if (cap_set_proc(trial.get()) != 0) return false;
  const bool works = test();
  cap_set_proc(before.get());
  return works;
}

}  // namespace rdma
