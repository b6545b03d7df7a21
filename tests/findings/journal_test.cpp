#include "exporter/views/explanation.hpp"
#include "exporter/views/page/page.hpp"
#include "tests/findings/story.hpp"
#include "tests/support/catch.hpp"

namespace rdma {
namespace {

// The journal also goes through JSON.
JournalReport journal_after(int minutes, const Script& script, bool restarts = false) {
  auto judge = std::make_unique<Judge>();
  for (int minute = 0; minute <= minutes; ++minute) {
    const auto with_tables = [&](MadeUpHost& host) {
      host.device().kinds = {"pd", "qp"};
      host.port();
      script(host);
    };
    judge->judge(view_at(with_tables, minute));
    if (!restarts) continue;
    const auto before = std::exchange(judge, std::make_unique<Judge>());
    REQUIRE((judge->load(before->save()) && judge->load_journal(before->journal().save())));
  }
  return parse_journal_json(journal_json({"replay", judge->journal()})).value();
}

std::string account_of_job(const JournalReport& report) {
  return render_explanations(explanations_of(report, {.jobs = {"42"}}), report, {});
}

void connect(MadeUpHost& host, std::uint8_t state) {
  host.hold("qp", 4);
  Holder& holder = host.device().holders[0];
  holder.held["qp"] =
      std::make_shared<Holding>(Holding{{4}, {{Traits{.port = 1, .state = state}, {4}}}});
  holder.connections = {{{"198.51.100.7"}, {{state, 4}}}};
}

Incident rejection(const std::string& comm, int peer, Time now) {
  const std::string address =
      fmt::format("10.{}.{}.{}:4420", peer >> 16, peer >> 8 & 255, peer & 255);
  return {.name = "rejected",
          .reason = "the peer rejected it",
          .device = "d0",
          .owner = {.id = {OwnerId::Kind::process, 9}, .comm = comm, .uid = 1001},
          .peer = address,
          .count = 1,
          .first = now,
          .last = now};
}

TEST_CASE("A job that dies of retries is explained after it has gone") {
  const bool is_seen_in_error = GENERATE(true, false);
  const JournalReport report = journal_after(5, [&](MadeUpHost& host) {
    host.count(Counter::Source::driver, "req_transport_retries_exceeded", host.minute < 3 ? 0 : 1);
    host.count(Counter::Source::port, "link_downed", host.minute < 2 ? 0 : 1, "other");
    host.port(kPortActive, "other");
    if (host.minute == 1 || host.minute == 2) connect(host, 3);
    if (host.minute == 3 && is_seen_in_error) connect(host, kQpInError);
  });
  const std::string text = account_of_job(report);
  CHECK(text.substr(0, text.find('\n')) ==
        (is_seen_in_error ? "job 42 had ended by +00:04:00. Its connections to 198.51.100.7 had "
                            "failed 60 s before, when d0 ran out of retries."
                          : "job 42 had ended by +00:03:00. d0 ran out of retries at about that "
                            "time, and the job's only peer there was 198.51.100.7."));
  CHECK_THAT(text, has_text("+00:01:00  1 process began to use d0") && !has_text("other"));
  CHECK_THAT(render_explanations(explanations_of(report, {.devices = {"other"}}), report, {}),
             has_text("other port 1 went down"));
  CHECK_THAT(render_page({}, {.journal = report}), has_text("job 42 had ended by"));
}

TEST_CASE("A clean end has no trouble, also through restarts, and a failed reading is no end") {
  const JournalReport report = journal_after(
      4,
      [](MadeUpHost& host) {
        host.count(Counter::Source::driver, "req_transport_retries_exceeded", 0);
        if (host.minute == 1) host.device().kinds.clear();
        if (host.minute == 0 || host.minute == 2) connect(host, 3);
      },
      true);
  CHECK_THAT(account_of_job(report),
             has_text("job 42 had ended by +00:03:00. No trouble was seen.\n"));
  CHECK(report.journal.accounts.at("job/42").entries.size() == 2);
  CHECK_THAT(sentence_on_coverage(report),
             has_text("covers +00:00:00 to +00:04:00, and knows job/42."));
}

TEST_CASE("There is no all-clear for a job whose counters were not read") {
  const std::string text = account_of_job(journal_after(2, [](MadeUpHost& host) {
    if (host.minute < 2) connect(host, 3);
    if (host.minute == 1) host.view.faults = {{"hw_counters", "d0", {Reason::failed, "refused"}}};
  }));
  CHECK_THAT(text, has_text("No trouble was seen, but some could not have been.\n") &&
                       has_text("The collector hw_counters failed at times on d0.") &&
                       has_text("No counter of exhausted retries was read on d0."));
}

TEST_CASE("Each run of a program outside any job has an account of its own") {
  const JournalReport report = journal_after(
      40,
      [](MadeUpHost& host) {
        if (host.minute % 2 == 1) return;
        Owner& owner = host.hold("qp", 1);
        owner.details = nullptr;
        owner.id.pid = static_cast<std::uint32_t>(100 + host.minute);
        if (host.minute == 0) host.view.trace->incidents = {rejection("app", 1, host.view.now)};
      },
      true);
  const auto is_troubled = [&](std::uint32_t pid) {
    return explanations_of(report, {.pids = {pid}}).at(0).is_troubled;
  };
  CHECK((is_troubled(100) && !is_troubled(138) && !is_troubled(140)));
  CHECK(explanations_of(report, {.comms = {"app"}}).size() == 9);
}

TEST_CASE("A kill for memory is a cause only if the job's own cgroup tells it") {
  const bool is_own = GENERATE(true, false);
  const std::string text = account_of_job(journal_after(2, [&](MadeUpHost& host) {
    if (host.minute < 2) host.leak("mr");
    host.view.collectors.push_back({collector::kOsLimits, "", true});
    const unsigned kills = host.minute < 2 ? 0 : 1;
    host.view.memory_kills = {{is_own ? "/slurm/job_42" : "/slurm", kills, is_own},
                              {"/slurm/job_42/other_task", kills, true}};
  }));
  CHECK_THAT(text,
             has_text(is_own ? "The kernel killed a process of it for memory, after it had leaked."
                             : "killed some process in or below /slurm"));
  CHECK_THAT(text, has_text("Leaked: 900 of its 1000 MRs."));
}

TEST_CASE("A storm of failures leaves the series and the journal level, and pushes out no other") {
  Judge judge;
  JudgedView view;
  for (int minute = 0; minute < 6; ++minute) {
    view = judge.judge(view_at(
        [&](MadeUpHost& host) {
          if (minute == 0) host.view.trace->incidents = {rejection("quiet", 0, host.view.now)};
          for (int peer = 1; peer <= 100; ++peer)
            host.view.trace->incidents.push_back(
                rejection("noisy", minute * 100 + peer, host.view.now));
        },
        minute));
  }
  CHECK(view.connection_failures.size() == JournalKeeper::kMaxFailureSeries + 1);
  CHECK(view.connection_failures.front().count == 601 - JournalKeeper::kMaxFailureSeries);
  CHECK(view.warnings_to_log.size() == 20);
  CHECK(judge.journal().accounts.at("noisy").entries.size() == 128);
  CHECK(judge.journal().accounts.at("quiet").entries.size() == 1);
}

TEST_CASE("Beyond its size the journal drops from the user who has the most, and then by age") {
  Journal journal{.now = 1000};
  for (std::uint32_t job = 0; job < 200; ++job) {
    const std::string name = std::to_string(job);
    journal.accounts[name] = {.name = name,
                              .uid = job == 0 ? 1 : 2,
                              .ended = job,
                              .entries = {{.time = job, .text = std::string(1 << 16, 'x')}}};
  }
  journal.trim();
  CHECK(journal.save().size() <= Journal::kMaxBytes);
  CHECK((journal.accounts.contains("0") && !journal.accounts.contains("1") &&
         journal.accounts.contains("199")));
  journal.now += Journal::kSecondsKept;
  journal.trim();
  CHECK(journal.accounts.empty());
  CHECK(!Journal::load("\x01\x02\x01\x7F"));
}

}  // namespace
}  // namespace rdma
