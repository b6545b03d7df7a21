#include <limits>

#include "base/addresses.hpp"
#include "collectors/backoff.hpp"
#include "collectors/objects/qp_watch.hpp"
#include "collectors/objects/table_reader.hpp"
#include "collectors/processes/proc_reader.hpp"
#include "collectors/registry.hpp"
#include "netlink/statistics.hpp"

namespace rdma {
namespace {

constexpr std::uint64_t kImplicitOdpLength = std::numeric_limits<std::uint64_t>::max();

void set_link(const nldev::Table& table, const nldev::Resource& resource, Object& object) {
  if (&table == &nldev::kCmIdTable) {
    object.link = Link::qp;
    object.parent = resource.qp.value_or(0);
  } else if (&table == &nldev::kQpTable && resource.kernel_owner == "rdma_cm") {
    object.link = Link::cm_id;
  } else if (resource.pd && &table != &nldev::kPdTable) {
    object.link = Link::pd;
    object.parent = *resource.pd;
  } else if (resource.context && &table != &nldev::kCtxTable) {
    object.link = Link::context;
    object.parent = *resource.context;
  }
}

Object object_of(const nldev::Table& table, const nldev::Resource& resource) {
  Object object{.traits = {resource.port, resource.port_space, resource.type, resource.state,
                           resource.poll_context},
                .attributes = resource.attributes};
  object.traits.has_id = resource.id.has_value();
  if (resource.users) object.traits.is_unused = *resource.users == 0;
  if (resource.length == kImplicitOdpLength) {
    object.traits.size = Traits::Size::whole_address_space;
  } else if (resource.length == 0U && !resource.kernel_owner) {
    // bnxt_re, irdma and mana leave the length of a dmabuf MR unset.
    object.traits.size = Traits::Size::unreported;
  } else if (resource.length || resource.cq_entries) {
    object.traits.size = Traits::Size::known;
    object.size = resource.length.value_or(resource.cq_entries.value_or(0));
  }
  set_link(table, resource, object);
  return object;
}

void note_peer(const nldev::Resource& cm_id, const Object& object,
               std::vector<ConnectedQps>& connected) {
  if (cm_id.destination.empty() || cm_id.qp.value_or(0) == 0) return;
  const auto host_of = [](std::string_view bytes) {
    return host_of_address(socket_address_text(bytes));
  };
  connected.push_back({{host_of(cm_id.destination), host_of(cm_id.source)},
                       object.creator != nullptr ? object.creator->pid : 0,
                       {*cm_id.qp}});
}

// Finds who made each object of one walk. Neighbours mostly have the same creator.
class Creators {
 public:
  explicit Creators(ProcReader& proc) : proc_(proc) {}

  // Null if the thread has exited. Valid until the next call.
  const OwnerId* of(const nldev::Resource& resource) {
    if (resource.kernel_owner) {
      module_.module = *resource.kernel_owner;
      return &module_;
    }
    if (resource.thread != thread_) {
      thread_ = resource.thread;
      process_ = thread_ ? proc_.process_of_thread(*thread_) : nullptr;
    }
    return process_ ? &process_->id : nullptr;
  }

 private:
  ProcReader& proc_;
  OwnerId module_ = OwnerId::of_module("");
  std::optional<std::uint32_t> thread_;
  OwnerRef process_;
};

class TableCollector : public Collector {
 public:
  explicit TableCollector(const nldev::Table& table) : table_(table) {}

  Result<Report> collect(const Context& context) override {
    if (&table_ != &nldev::kQpTable) return walk_table(context);
    // The firmware's refusal to describe a QP goes to the kernel log.
    std::optional<Result<Report>> walked;
    const auto allowed = backoff_.attempt(context.host, "", [&]() -> Result<void> {
      walked = walk_table(context);
      const bool is_refused =
          !*walked && walked->error().reason == Reason::failed && walked->error().code != 0;
      return is_refused ? fail(walked->error()) : Result<void>();
    });
    return allowed ? std::move(*walked) : fail(allowed.error());
  }

 private:
  Result<Report> walk_table(const Context& context) {
    const std::uint32_t device = context.device.nldev->index;
    TraceLog::Births births = context.trace.take_births(device, table_.name);
    auto report = walk_table(context, births);
    if (!report)
      context.trace.give_back_births(device, table_.name, std::move(births), context.host.now());
    return report;
  }

  Result<Report> walk_table(const Context& context, const TraceLog::Births& births) {
    ObjectStore::Walk walk(*context.store, table_.name, context.host.now());
    if (!walk) return fail(Reason::timed_out, "an earlier reading of this table has not returned");
    Creators creators(context.proc);
    std::uint32_t without_id = 0;
    Ids paged_on_demand;
    std::vector<ConnectedQps> connected;
    qps_.begin_walk();
    const auto take = [&](const nldev::Resource& resource, Time now) {
      Object object = object_of(table_, resource);
      object.id = resource.id ? *resource.id : without_id++;
      object.creator = creators.of(resource);
      if (const auto born = births.find(object.id); born != births.end()) {
        const Birth& birth = *born->second;
        if (birth.site) object.site = &birth.site;
        // Tracing has seen the process, where nldev knows only a thread that has exited.
        if (object.creator == nullptr && context.proc.is_running(birth.creator)) {
          object.creator = &birth.creator;
        }
      }
      if (resource.is_paged_on_demand) paged_on_demand.push_back(object.id);
      if (&table_ == &nldev::kQpTable) qps_.observe(resource);
      note_peer(resource, object, connected);
      return walk.observe(object, now);
    };
    const TableReading reading{context, table_, walk, take};
    const auto read = reader_.read(reading, ids_to_read(births));
    if (!read) return fail(read.error());
    if (read->unseen == WalkEnd::Unseen::are_unchanged) add_unseen(paged_on_demand, walk);
    const auto counted =
        nldev::get_odp_counters(context.host, context.device.nldev->index, paged_on_demand,
                                [&](const OdpReading& odp) { walk.observe(odp); });
    paged_on_demand_ = std::move(paged_on_demand);
    const auto refreshed = context.proc.refresh(context.store->processes(), context.processes);
    if (!refreshed) return fail(refreshed.error());
    Report report{.wanted = walk.finish({read->unseen, reading.count(), table_.max_id})};
    reader_.note_finished();
    context.store->note_peers(connected);
    if (&table_ == &nldev::kQpTable) {
      report.found = walk.with_table(
          [&, now = context.host.now()](ObjectTable& table) { return qps_.end_walk(table, now); });
    }
    report.is_next_run_cheap = reader_.will_be_cheap();
    if (read->problem) report.problems.push_back(*read->problem);
    if (!counted) note_problem(report, counted.error());
    return report;
  }

  Ids ids_to_read(const TraceLog::Births& births) const {
    Ids ids = qps_.ids_to_read();
    for (const auto& [id, birth] : births) ids.push_back(id);
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    return ids;
  }

  // The counters of an MR that is paged on demand change though the MR does not.
  void add_unseen(Ids& paged_on_demand, ObjectStore::Walk& walk) const {
    std::ranges::sort(paged_on_demand);
    paged_on_demand.erase(std::unique(paged_on_demand.begin(), paged_on_demand.end()),
                          paged_on_demand.end());
    walk.with_ledger([&](Ledger& ledger) {
      for (const std::uint32_t id : paged_on_demand_) {
        if (ledger.find(id) != nullptr && !ledger.is_settled(ledger.position_of(id))) {
          paged_on_demand.push_back(id);
        }
      }
    });
  }

  const nldev::Table& table_;
  TableReader reader_;
  QpWatch qps_;
  Backoff backoff_;
  Ids paged_on_demand_;
};

}  // namespace

std::unique_ptr<Collector> make_table_collector(const nldev::Table& table) {
  return std::make_unique<TableCollector>(table);
}

}  // namespace rdma
