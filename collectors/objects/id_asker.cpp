#include "collectors/objects/id_asker.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxWithoutPort = 256;

// Each port gives its own answer for an id.
void add_once(Ids& ids, std::uint32_t id) {
  if (ids.empty() || ids.back() != id) ids.push_back(id);
}

}  // namespace

void IdAsker::send(const Ids& ids, const nldev::ResourceVisitor& visit,
                   const std::function<void(std::uint32_t)>& gone) {
  const Context& context = reading_.context;
  for (std::size_t first = 0; first < ids.size() && !has_given_up_; first += kIdsAtOnce) {
    if (reading_.is_of(nldev::kQpTable)) pacer_.pause();
    const auto some = std::span(ids).subspan(first, std::min(kIdsAtOnce, ids.size() - first));
    has_given_up_ = !nldev::get_resources(context.host, reading_.device(), reading_.table, some,
                                          context.device.ports, visit, gone);
  }
}

IdAsker::Answers IdAsker::ask(const Ids& ids) {
  Answers answers;
  Ids answered;
  std::optional<Time> now;  // read once for each batch
  send(
      ids,
      [&](const nldev::Resource& resource) {
        if (!now || answered.size() % kIdsAtOnce == 0) now = reading_.context.host.now();
        add_once(answered, *resource.id);
        if (reading_.take(resource, *now)) answers.found.push_back(*resource.id);
      },
      [&](std::uint32_t id) {
        add_once(answered, id);
        add_once(answers.gone, id);
      });
  reading_.walk.with_ledger([&](Ledger& ledger) {
    for (const std::uint32_t id : answers.gone) ledger.mark_gone(id);
  });
  if (has_given_up_ || answered.size() == ids.size()) return answers;
  auto next = answered.begin();
  for (const std::uint32_t id : ids) {
    if (next != answered.end() && *next == id) {
      ++next;
    } else if (!keep_if_trusted(id)) {
      without_port_.insert(id);
    }
  }
  has_given_up_ = without_port_.size() > kMaxWithoutPort;
  return answers;
}

bool IdAsker::keep_if_trusted(std::uint32_t id) {
  return reading_.walk.with_table([&](ObjectTable& table) {
    if (table.ledger().has_seen(id)) return true;
    const Ledger::Record* const record = table.ledger().find(id);
    if (record == nullptr || !trusts_(table, *record)) return false;
    table.ledger().visit(id);
    return true;
  });
}

std::uint64_t IdAsker::count_gone(const Ids& ids) {
  Ids gone;
  send(
      ids, [](const nldev::Resource&) {}, [&](std::uint32_t id) { add_once(gone, id); });
  return gone.size();
}

void IdAsker::ask_again_for_those_without_port() {
  const auto ids = std::exchange(without_port_, {});
  ask({ids.begin(), ids.end()});
  has_given_up_ = has_given_up_ || !without_port_.empty();
}

}  // namespace rdma
