#pragma once

#include <memory>

#include "host/live_host.hpp"
#include "model/trace/trace_view.hpp"

struct bpf_link;
struct bpf_object;

namespace rdma {

// The eBPF programs, attached wherever this kernel allows. Nothing is pinned, so the kernel
// detaches them when the process ends, however it ends.
class Probes {
 public:
  explicit Probes(const Roots& roots);

  const std::vector<TraceFeature>& features() const { return features_; }
  bool is_attached() const { return !links_.empty(); }
  // The descriptor of a map. Only while something is attached.
  int map(const char* name) const;

 private:
  struct Close {
    void operator()(bpf_object* object) const;
    void operator()(bpf_link* link) const;
  };
  using Object = std::unique_ptr<bpf_object, Close>;
  using Link = std::unique_ptr<bpf_link, Close>;
  using Errors = std::map<std::string, int>;  // by program

  static Object load(const std::function<bool(const std::string&)>& is_wanted, Errors& errors);
  void load_what_works(Errors& errors);
  void set_globals(const Roots& roots) const;
  bool attach_all(std::string_view programs, Errors& errors);

  Object object_;
  std::vector<Link> links_;
  std::vector<TraceFeature> features_;
};

// The programs know processes by their ids in the host's pid namespace.
bool is_in_host_pid_namespace(const Roots& roots);

}  // namespace rdma
