#include "tests/leaks/trial.hpp"

namespace rdma::histories {
namespace {

// The ids that exist, as time goes on.
class KernelTable {
 public:
  KernelTable(const History& history, bool reuses_ids)
      : ids_of_lives_(history.size()), reuses_ids_(reuses_ids) {
    for (std::size_t life = 0; life < history.size(); ++life) {
      events_.emplace_back(history[life].born, false, life);
      events_.emplace_back(history[life].freed, true, life);
    }
    std::sort(events_.begin(), events_.end());
  }

  const std::set<std::uint32_t>& at(double now) {
    for (; next_ < events_.size() && std::get<0>(events_[next_]) <= now; ++next_) {
      const auto& [time, is_free, life] = events_[next_];
      std::uint32_t& id = ids_of_lives_[life];
      if (is_free) {
        ids_.erase(id);
        if (reuses_ids_) free_ids_.insert(id);
      } else {
        id = free_ids_.empty() ? next_id_++ : free_ids_.extract(free_ids_.begin()).value();
        ids_.insert(id);
      }
    }
    return ids_;
  }

 private:
  std::vector<std::tuple<double, bool, std::size_t>> events_;
  std::size_t next_ = 0;
  std::vector<std::uint32_t> ids_of_lives_;
  std::set<std::uint32_t> ids_;
  std::set<std::uint32_t> free_ids_;
  std::uint32_t next_id_ = 0;
  bool reuses_ids_;
};

std::vector<double> scrape_times(const Conditions& conditions, Random& random) {
  std::vector<double> times = {conditions.end};
  for (int server = 0; server < (conditions.has_two_servers ? 2 : 1); ++server) {
    const double first = conditions.first_scrape + server * uniform(random, 0, conditions.interval);
    for (int count = 0; first + count * conditions.interval < conditions.end; ++count) {
      const double now = first + count * conditions.interval;
      const bool is_down =
          now > conditions.restart_at && now < conditions.restart_at + conditions.down_for;
      if (!chance(random, conditions.missed_share) && !is_down) times.push_back(now);
    }
  }
  std::sort(times.begin(), times.end());
  return times;
}

std::optional<Leak> scrape_model(Model& model, const std::set<std::uint32_t>& ids, double seconds) {
  static const auto process = std::make_shared<const Owner>(Owner{{OwnerId::Kind::process, 7, 1}});
  const Time now(std::chrono::duration_cast<Duration>(Seconds(1000 + seconds)));
  const auto store = model.store_of("device");
  ObjectStore::Walk walk(*store, "mr", now);
  for (const std::uint32_t id : ids) {
    walk.observe({id, &process->id, Link::pd, 1, {.size = Traits::Size::known}, 4096}, now);
  }
  model.processes().update(process->id, process, now);
  walk.finish();
  DeviceView view;
  store->add_to(view, {{"mr"}, {"mr"}, {"mr"}});
  return view.leaks.empty() ? std::nullopt : std::optional(view.leaks.front().leak);
}

}  // namespace

Conditions random_conditions(Random& random) {
  Conditions conditions;
  conditions.interval = std::array{15, 30, 60, 60}[random() % 4];
  if (chance(random, 0.25)) conditions.first_scrape = uniform(random, 1, 20 * kMinute);
  conditions.has_two_servers = chance(random, 0.25);
  if (chance(random, 0.5)) conditions.missed_share = uniform(random, 0, 0.2);
  if (chance(random, 0.5)) conditions.restart_at = uniform(random, 0, kEnd - 15 * kMinute);
  conditions.down_for = log_uniform(random, 5, 15 * kMinute);
  conditions.reuses_ids = chance(random, 0.25);
  return conditions;
}

Outcome run_trial(const History& history, const Conditions& conditions, Random& random) {
  KernelTable table(history, conditions.reuses_ids);
  auto model = std::make_unique<Model>();
  Outcome outcome;
  double previous = 0;
  for (const double now : scrape_times(conditions, random)) {
    if (previous <= conditions.restart_at && conditions.restart_at < now) {
      const std::string state = model->save();
      model = std::make_unique<Model>();
      if (!model->load(state)) throw std::logic_error("the model cannot load its own state");
    }
    const bool was_accused = outcome.at_end.has_value();
    if (was_accused) outcome.seconds_accused += now - previous;
    outcome.at_end = scrape_model(*model, table.at(now), now);
    if (outcome.at_end && !was_accused) ++outcome.verdicts;
    if (outcome.at_end && !outcome.first_verdict) outcome.first_verdict = now;
    previous = now;
  }
  outcome.state_bytes = model->save().size();
  return outcome;
}

}  // namespace rdma::histories
