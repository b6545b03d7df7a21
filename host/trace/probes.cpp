#include "host/trace/probes.hpp"

#include <bpf/libbpf.h>
#include <malloc.h>

#include <algorithm>

#include "base/strings.hpp"
#include "host/trace/bpf_map.hpp"
#include "host/trace/digest.hpp"

namespace rdma {
namespace {

bpf_program* program_in(const BpfObject& object, std::string_view word) {
  const std::string name(word.substr(0, word.find('?')));
  return bpf_object__find_program_by_name(object.get(), name.c_str());
}

// A tracepoint is looked up only when its program is attached.
int find_function_of(bpf_program* program) {
  if (bpf_program__type(program) != BPF_PROG_TYPE_TRACING) return 0;
  const std::string function(split(bpf_program__section_name(program), '/').back());
  return -bpf_program__set_attach_target(program, 0, function.c_str());
}

// Their ends will not be seen, and the next devices may get the same indexes.
void forget_objects(const TraceMaps& maps) {
  for (const char* list : {"births", "untracked"}) {
    std::ignore = BpfMap<__u64, trace_object>(maps[list]).take_each([](__u64, const auto&) {});
  }
  const std::vector<trace_newest> none(
      static_cast<std::size_t>(std::max(libbpf_num_possible_cpus(), 1)));
  const __u32 first = 0;
  bpf_map_update_elem(maps["newest_mr"], &first, none.data(), BPF_ANY);
}

}  // namespace

// Leaves out the programs whose function the kernel lacks.
Result<BpfObject> Probes::load(const Specs& specs, const ModuleOffsets& offsets) const {
  BpfObject object = maps_.open_programs();
  int error =
      -bpf_map__set_initial_value(bpf_object__find_map_by_name(object.get(), ".rodata.offsets"),
                                  offsets.values.data(), sizeof offsets.values);
  for (const FeatureSpec* spec : specs) {
    for (const std::string_view word : split(spec->programs, ' ')) {
      bpf_program* const program = program_in(object, word);
      const int lookup = find_function_of(program);
      if (lookup != ESRCH && error == 0) error = lookup;
      bpf_program__set_autoload(program, lookup == 0);
    }
  }
  if (error == 0) error = -bpf_object__load(object.get());
  if (error != 0) return fail_with_errno(error, "loading");
  return object;
}

// A feature that is attached in part would give wrong answers, so it is whole or absent.
Probes::Attachment Probes::link(const FeatureSpec& spec, const Result<BpfObject>& object) {
  if (!object) return {obstacle_of_error(object.error().code)};
  Attachment attachment{{}, *object};
  for (const std::string_view word : split(spec.programs, ' ')) {
    bpf_program* const program = program_in(*object, word);
    if (!bpf_program__autoload(program)) {
      if (word.ends_with('?')) continue;
      return {obstacle_of_error(ESRCH)};
    }
    bpf_link* const made = bpf_program__attach(program);
    if (made == nullptr) return {obstacle_of_error(errno == ENOENT ? ESRCH : errno)};
    attachment.links.emplace_back(made, bpf_link__destroy);
  }
  if (attachment.links.empty()) return {obstacle_of_error(ESRCH)};
  return attachment;
}

void Probes::attach(Specs specs) {
  const ModuleOffsets offsets = read_module_offsets(roots_);
  BpfMap<__u32, __u32>(maps_["devx_id_offset"]).store(0, offsets.values[TRACE_DEVX_ID]);
  std::erase_if(specs, [&](const FeatureSpec* spec) {
    auto missing = offsets.missing.find("ib_uverbs");
    if (missing == offsets.missing.end()) missing = offsets.missing.find(spec->module);
    if (missing == offsets.missing.end()) return false;
    attachments_[spec->name].result = {
        "", "the BTF of the module " + missing->first + " lacks " + missing->second,
        "report the versions of the kernel and of its RDMA modules"};
    return true;
  });
  // libbpf loads all programs or none, so after a refusal each feature is tried alone.
  const Result<BpfObject> all = load(specs, offsets);
  for (const FeatureSpec* spec : specs) {
    attachments_[spec->name] = link(*spec, all ? all : load({spec}, offsets));
  }
}

void Probes::release(const FeatureSpec& spec) {
  if (attachments_.erase(spec.name) > 0 && spec.name == kObjectsFeature) forget_objects(maps_);
}

std::vector<TraceFeature> Probes::update() {
  std::vector<TraceFeature> features = examine_features(roots_);
  Specs fresh;
  for (const FeatureSpec& spec : all_features()) {
    const auto feature = std::ranges::find(features, spec.name, &TraceFeature::name);
    if (feature == features.end() || !feature->is_attached()) {
      release(spec);
    } else if (!attachments_.contains(spec.name)) {
      fresh.push_back(&spec);
    }
  }
  if (!fresh.empty()) {
    attach(std::move(fresh));
    ::malloc_trim(0);  // libbpf has had the kernel's whole BTF in memory
  }
  for (TraceFeature& feature : features) {
    const auto tried = attachments_.find(feature.name);
    if (tried == attachments_.end()) continue;
    feature.obstacle = tried->second.result.obstacle;
    feature.fix = tried->second.result.fix;
  }
  return features;
}

}  // namespace rdma
