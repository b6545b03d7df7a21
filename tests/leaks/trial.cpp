#include "tests/leaks/trial.hpp"

#include <utility>

namespace rdma::histories {
namespace {

using Lengths = std::map<std::uint32_t, std::uint64_t>;  // by id

// The MRs that exist, as time goes on.
class KernelTable {
 public:
  KernelTable(const History& history, bool reuses_ids)
      : history_(history), ids_of_lives_(history.size()), reuses_ids_(reuses_ids) {
    for (std::size_t life = 0; life < history.size(); ++life) {
      events_.emplace_back(history[life].born, false, life);
      events_.emplace_back(history[life].freed, true, life);
    }
    std::sort(events_.begin(), events_.end());
  }

  const Lengths& at(double now) {
    for (; next_ < events_.size() && std::get<0>(events_[next_]) <= now; ++next_) {
      const auto& [time, is_free, life] = events_[next_];
      std::uint32_t& id = ids_of_lives_[life];
      if (is_free) {
        ids_.erase(id);
        if (reuses_ids_) free_ids_.insert(id);
      } else {
        id = free_ids_.empty() ? next_id_++ : free_ids_.extract(free_ids_.begin()).value();
        ids_[id] = static_cast<std::uint64_t>(history_[life].bytes);
      }
    }
    return ids_;
  }

 private:
  const History& history_;
  std::vector<std::tuple<double, bool, std::size_t>> events_;
  std::size_t next_ = 0;
  std::vector<std::uint32_t> ids_of_lives_;
  Lengths ids_;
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

double bytes_of(const Lengths& mrs) {
  double bytes = 0;
  for (const auto& [id, length] : mrs) bytes += static_cast<double>(length);
  return bytes;
}

HostView scrape_model(Model& model, const Lengths& mrs, double seconds, const Conditions& given) {
  const Time now(std::chrono::duration_cast<Duration>(Seconds(1000 + seconds)));
  const auto process = std::make_shared<Owner>(Owner{{OwnerId::Kind::process, 7, 1}, "app"});
  const double bytes = bytes_of(mrs);
  process->pinned_bytes = process->resident_bytes = static_cast<std::uint64_t>(bytes);
  const auto store = model.store_of("device");
  ObjectStore::Walk walk(*store, "mr", now);
  for (const auto& [id, length] : mrs)
    walk.observe({id, &process->id, Link::pd, 1, {.size = Traits::Size::known}, length}, now);
  model.processes().update(process->id, process, now);
  if (given.limit == limit::kMemlock)
    model.processes().describe(process->id,
                               {.memlock_limit = static_cast<std::uint64_t>(given.max)});
  walk.finish();
  HostView view{.leak_window = model.settings().leak_window, .now = now, .is_whole = false};
  DeviceView& device = view.devices.emplace_back(DeviceView{"d0"});
  device.use("mr") = {"mr", mrs.size(), given.limit == limit::kDevice ? given.max : 1 << 24};
  if (given.limit == limit::kMemory)
    view.os_limits = {{limit::kMemory, "/job", {7}, bytes, given.max}};
  store->add_to(device, {{"mr"}, {"mr"}, {"mr"}, true});
  return view;
}

// The others have no part in the score, and would slow it.
JudgeSettings only_leaks_and_growth() {
  JudgeSettings settings;
  for (const FindingKind& kind : all_finding_kinds()) {
    if (kind.alert.file != "leaks") settings.disabled.insert(kind.name);
  }
  return settings;
}

void note_view(const JudgedView& view, double now, double step, Outcome& outcome) {
  const std::vector<LeakView>& leaks = view.devices[0].leaks;
  if (outcome.at_end) outcome.seconds_accused += step;
  if (!leaks.empty() && !outcome.at_end) ++outcome.verdicts;
  if (!leaks.empty() && !outcome.first_verdict) outcome.first_verdict = now;
  outcome.at_end = leaks.empty() ? std::nullopt : std::optional(leaks[0].leak);
  const auto gravest = [](const Findings& some) {
    return some.empty() ? Severity::info : some[0].severity;
  };
  const Severity severity = gravest(view.findings);
  const bool goes_on = severity != Severity::info && gravest(outcome.findings) != Severity::info;
  outcome.alarm_at_end = goes_on ? outcome.alarm_at_end + step : 0;
  outcome.longest_alarm = std::max(outcome.longest_alarm, outcome.alarm_at_end);
  if (severity != Severity::info && !outcome.first_alarm) outcome.first_alarm = now;
  if (severity == Severity::critical && !outcome.first_page) outcome.first_page = now;
  outcome.findings = view.findings;
  outcome.acquittals = view.devices[0].acquittals;
}

void choose_limit(const Family& family, const History& history, Random& random, Conditions& given) {
  given.limit = std::array{limit::kDevice, limit::kMemlock, limit::kMemory}[random() % 3];
  std::vector<std::pair<double, double>> changes;
  for (const Life& life : history) {
    const double amount = given.limit == limit::kDevice ? 1 : std::floor(life.bytes);
    changes.insert(changes.end(), {{life.born, amount}, {life.freed, -amount}});
  }
  std::ranges::sort(changes);
  double level = 0;
  double peak = 0;
  double peak_time = 0;
  for (const auto& [time, change] : changes) {
    if (time <= given.end && (level += change) > peak)
      std::tie(peak, peak_time) = std::pair(level, time);
  }
  given.reaches_limit = family.leaks && peak_time > given.end - 20 * kMinute && chance(random, 0.5);
  given.max = given.reaches_limit ? peak : peak * log_uniform(random, 3, 1000);
  if (given.reaches_limit) given.end = peak_time;
}

}  // namespace

Conditions random_conditions(const Family& family, const History& history, Random& random) {
  Conditions conditions{.end = family.end};
  conditions.interval = std::array{15, 30, 60, 60}[random() % 4];
  if (chance(random, 0.25)) conditions.first_scrape = uniform(random, 1, 20 * kMinute);
  conditions.has_two_servers = chance(random, 0.25);
  if (chance(random, 0.5)) conditions.missed_share = uniform(random, 0, 0.2);
  if (chance(random, 0.5)) conditions.restart_at = uniform(random, 0, family.end - kHour);
  conditions.down_for = log_uniform(random, 5, 15 * kMinute);
  conditions.reuses_ids = chance(random, 0.25);
  choose_limit(family, history, random, conditions);
  return conditions;
}

Outcome run_trial(const History& history, const Conditions& conditions, Random& random) {
  KernelTable table(history, conditions.reuses_ids);
  auto model = std::make_unique<Model>();
  auto judge = std::make_unique<Judge>(only_leaks_and_growth());
  Outcome outcome;
  double previous = 0;
  for (const double now : scrape_times(conditions, random)) {
    if (previous <= conditions.restart_at && conditions.restart_at < now) {
      const std::string state = std::exchange(model, std::make_unique<Model>())->save();
      const std::string past = std::exchange(judge, std::make_unique<Judge>())->save();
      if (!model->load(state) || !judge->load(past, true))
        throw std::logic_error("the exporter cannot load its own state");
    }
    note_view(judge->judge(scrape_model(*model, table.at(now), now, conditions)), now,
              now - previous, outcome);
    previous = now;
  }
  outcome.state_bytes = model->save().size();
  return outcome;
}

void Score::add_trial(const Family& family, unsigned seed) {
  std::vector<unsigned> words(family.name.begin(), family.name.end());
  words.push_back(seed);
  std::seed_seq mixed(words.begin(), words.end());
  Random random(mixed);
  const History history = family.make(random);
  const Conditions conditions = random_conditions(family, history, random);
  const Outcome outcome = run_trial(history, conditions, random);
  const auto count = [](bool holds) { return holds ? 1 : 0; };
  *this += {1,
            count(outcome.at_end.has_value()),
            count(outcome.verdicts > 0),
            count(outcome.verdicts > 1),
            count(conditions.reaches_limit),
            count(conditions.reaches_limit && outcome.alarm_at_end >= 15 * kMinute),
            count(outcome.longest_alarm >= 15 * kMinute),
            outcome.seconds_accused / conditions.end};
}

void Score::operator+=(const Score& more) {
  for (const auto count : {&Score::runs, &Score::named, &Score::ever_named, &Score::interrupted,
                           &Score::at_a_limit, &Score::in_time, &Score::alarmed})
    this->*count += more.*count;
  share_accused += more.share_accused;
}

}  // namespace rdma::histories
