#pragma once

#include "host/trace/features.hpp"
#include "host/trace/module_offsets.hpp"
#include "host/trace/trace_maps.hpp"

struct bpf_link;

namespace rdma {

// The eBPF programs, attached wherever this kernel allows. Nothing is pinned, so the kernel
// detaches them when the process ends, however it ends.
class Probes {
 public:
  Probes(const Roots& roots, const TraceMaps& maps) : roots_(roots), maps_(maps) {}

  // Attaches what has become possible. A program keeps its module loaded, so this also lets go of
  // those whose devices have gone.
  std::vector<TraceFeature> update();

 private:
  // One attempt to attach a feature.
  struct Attachment {
    TraceFeature result;
    BpfObject object;
    std::vector<std::shared_ptr<bpf_link>> links;
  };
  using Specs = std::vector<const FeatureSpec*>;

  void release(const FeatureSpec& spec);
  void attach(Specs specs);
  Result<BpfObject> load(const Specs& specs, const ModuleOffsets& offsets) const;
  static Attachment link(const FeatureSpec& spec, const Result<BpfObject>& object);

  const Roots& roots_;
  const TraceMaps& maps_;
  std::map<std::string_view, Attachment> attachments_;
};

}  // namespace rdma
