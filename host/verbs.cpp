#include "host/verbs.hpp"

#include <dlfcn.h>
#include <infiniband/verbs.h>

#include <cerrno>
#include <memory>
#include <span>

#include "host/host.hpp"

namespace rdma {
namespace {

// The host's own libibverbs, since each vendor's stack brings one that fits its providers.
class Libibverbs {
 public:
  // The library stays loaded. Until it is found, each call looks again.
  static Result<Libibverbs> load() {
    void* const library = ::dlopen("libibverbs.so.1", RTLD_NOW);
    Libibverbs verbs;
    const auto find = [&]<typename Function>(Function*& function, const char* name,
                                             const char* version = "IBVERBS_1.1") {
      return (function = reinterpret_cast<Function*>(::dlvsym(library, name, version))) != nullptr;
    };
    if (library == nullptr || !find(verbs.get_list_, "ibv_get_device_list") ||
        !find(verbs.free_list_, "ibv_free_device_list") || !find(verbs.open_, "ibv_open_device") ||
        !find(verbs.query_, "ibv_query_device") || !find(verbs.close_, "ibv_close_device")) {
      const std::string cause = ::dlerror();  // NOLINT(concurrency-mt-unsafe): glibc's is by thread
      return fail(Error{Reason::unsupported, "libibverbs cannot be loaded: " + cause, ELIBACC});
    }
    find(verbs.get_index_, "ibv_get_device_index", "IBVERBS_1.9");
    return verbs;
  }

  Result<std::string> limits_of(std::string_view index, std::string_view name) const {
    int count = 0;
    const std::unique_ptr<ibv_device*, void (*)(ibv_device**)> devices(get_list_(&count),
                                                                       free_list_);
    for (ibv_device* one : std::span(devices.get(), devices ? static_cast<unsigned>(count) : 0)) {
      // Before rdma-core 30, as on Ubuntu 20.04, the library tells only names.
      if (get_index_ != nullptr ? std::to_string(get_index_(one)) == index : one->name == name) {
        return limits_of(one);
      }
    }
    return fail(Reason::failed,
                "libibverbs does not list the device: it needs /dev/infiniband/uverbs* and the "
                "driver's provider library (ibverbs-providers)");
  }

 private:
  Result<std::string> limits_of(ibv_device* device) const {
    const std::unique_ptr<ibv_context, int (*)(ibv_context*)> context(open_(device), close_);
    if (!context) return fail_with_errno(errno, "ibv_open_device");
    ibv_device_attr attributes{};
    if (const int code = query_(context.get(), &attributes); code != 0) {
      return fail_with_errno(code, "ibv_query_device");
    }
    std::string limits;
    // The kernel's fields are unsigned; libibverbs copies them into ints.
    const auto add = [&](std::string_view name, int limit) {
      append_named_value(limits, name, static_cast<std::uint32_t>(limit));
    };
    add("pd", attributes.max_pd);
    add("cq", attributes.max_cq);
    add("qp", attributes.max_qp);
    add("mr", attributes.max_mr);
    add("srq", attributes.max_srq);
    return limits;
  }

  decltype(ibv_get_device_list)* get_list_ = nullptr;
  decltype(ibv_free_device_list)* free_list_ = nullptr;
  decltype(ibv_get_device_index)* get_index_ = nullptr;
  decltype(ibv_open_device)* open_ = nullptr;
  decltype(ibv_query_device)* query_ = nullptr;
  decltype(ibv_close_device)* close_ = nullptr;
};

}  // namespace

Result<std::string> query_verbs_limits(std::string_view device_index, std::string_view name) {
  return Libibverbs::load().and_then(
      [&](const Libibverbs& verbs) { return verbs.limits_of(device_index, name); });
}

}  // namespace rdma
