#include "collectors/processes/proc_reader.hpp"
#include "collectors/registry.hpp"

namespace rdma {
namespace {

// Tracing lists all that live, so each kind is walked like a table of nldev.
class UntrackedCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    const auto all = context.trace.untracked();
    if (!all) return fail(Reason::unsupported, "objects are not traced");
    std::map<std::string, std::vector<Object>> tables;
    for (const std::string& kind : kinds_) tables[kind];
    if (const auto own = all->find(context.device.nldev->index); own != all->end()) {
      for (const UntrackedObjects& some : own->second) add(context.proc, some, tables[some.kind]);
    }
    for (auto& [kind, objects] : tables) {
      kinds_.insert(kind);
      if (const auto walked = walk_table(context, kind, objects); !walked) {
        return fail(walked.error());
      }
    }
    return Report();
  }

 private:
  static void add(ProcReader& proc, const UntrackedObjects& some, std::vector<Object>& objects) {
    // The reader keeps the process for the whole pass.
    const OwnerRef process = proc.process_of_thread(some.creator.pid);
    const bool is_creator = process && process->id.pid == some.creator.pid &&
                            (!process->id.start_ticks || process->id == some.creator);
    for (const std::uint32_t id : some.ids) {
      objects.push_back({.id = id,
                         .creator = is_creator ? &process->id : nullptr,
                         .site = some.site ? &some.site : nullptr});
    }
  }

  static Result<void> walk_table(const Context& context, const std::string& kind,
                                 std::vector<Object>& objects) {
    const Time now = context.host.now();
    context.store->declare_untracked(kind);
    ObjectStore::Walk walk(*context.store, kind, now);
    if (!walk) return fail(Reason::timed_out, "an earlier reading of this table has not returned");
    std::ranges::sort(objects, {}, &Object::id);
    for (const Object& object : objects) walk.observe(object, now);
    return context.proc.refresh(context.store->processes(), context.processes).map([&] {
      walk.finish();
    });
  }

  std::set<std::string> kinds_;
};

}  // namespace

std::unique_ptr<Collector> make_untracked_collector() {
  return std::make_unique<UntrackedCollector>();
}

}  // namespace rdma
