#include "host/trace/privileges.hpp"

#include <sys/capability.h>

#include <cerrno>
#include <memory>

namespace rdma {
namespace {

class Capabilities {
 public:
  bool has(cap_value_t capability) const {
    cap_flag_value_t value = CAP_CLEAR;
    return cap_get_flag(sets_.get(), capability, CAP_EFFECTIVE, &value) == 0 && value == CAP_SET;
  }

  void suspend(cap_value_t capability) {
    cap_set_flag(sets_.get(), CAP_EFFECTIVE, 1, &capability, CAP_CLEAR);
  }

  void drop(cap_value_t capability) {
    for (const cap_flag_t set : {CAP_EFFECTIVE, CAP_PERMITTED, CAP_INHERITABLE}) {
      cap_set_flag(sets_.get(), set, 1, &capability, CAP_CLEAR);
    }
  }

  bool apply() const { return cap_set_proc(sets_.get()) == 0; }

 private:
  std::unique_ptr<std::remove_pointer_t<cap_t>, int (*)(void*)> sets_{cap_get_proc(), cap_free};
};

}  // namespace

bool has_sys_admin() { return Capabilities().has(CAP_SYS_ADMIN); }

bool has_sys_ptrace() { return Capabilities().has(CAP_SYS_PTRACE); }

Result<void> drop_attach_privileges(bool keeps_sys_admin,
                                    const std::function<bool()>& can_read_maps) {
  Capabilities kept;
  Capabilities trial;
  trial.suspend(CAP_BPF);
  trial.suspend(CAP_SYS_ADMIN);
  const bool needs_bpf = !trial.apply() || !can_read_maps();
  kept.drop(CAP_PERFMON);
  if (!needs_bpf) kept.drop(CAP_BPF);
  if (!keeps_sys_admin && (!needs_bpf || kept.has(CAP_BPF))) kept.drop(CAP_SYS_ADMIN);
  if (!kept.apply()) return fail_with_errno(errno, "dropping capabilities");
  return {};
}

}  // namespace rdma
