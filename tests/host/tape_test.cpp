#include <map>
#include <random>
#include <unordered_map>

#include "host/capture_file.hpp"
#include "host/gzip.hpp"
#include "host/line_reader.hpp"
#include "host/player.hpp"
#include "tests/support/scene.hpp"

namespace rdma {
namespace {

TEST_CASE("A replay gives a file's answers in order, and keeps the last into later passes") {
  std::mt19937 random(5);
  std::vector<RecordedPass> passes;
  for (int second = 0; second < 12; ++second) {
    RecordedPass& pass = passes.emplace_back(RecordedPass{std::chrono::seconds(second), {}});
    for (int call = 0; call < 40; ++call) {
      // Long enough to span blocks, and together more than stay unpacked.
      const std::string content = std::to_string(random()) + std::string(random() % 20000, 'x');
      pass.calls.push_back({{0, "read", "proc/" + std::to_string(random() % 30)}, {{content}, {}}});
    }
  }
  Player player(passes);
  std::map<std::string, std::deque<std::string>> expected;
  for (const RecordedPass& pass : passes) {
    for (const auto& [question, answer] : pass.calls) expected.erase(question.subject);
    for (const auto& [question, answer] : pass.calls) {
      expected[question.subject].push_back(answer.parts[0]);
    }
    for (int call = 0; call < 50; ++call) {
      const std::string name = std::to_string(random() % 30);
      auto& answers = expected["proc/" + name];
      const bool is_right = player.host()->read_file({Root::procfs, name}).value_or("none") ==
                            (answers.empty() ? "none" : answers.front());
      REQUIRE(is_right);
      if (answers.size() > 1) answers.pop_front();
    }
    CHECK(player.advance() == (&pass != &passes.back()));
  }
}

TEST_CASE("A replay tells apart questions of one hash") {
  std::unordered_map<std::uint32_t, std::string> seen;
  std::pair<std::string, std::string> twins;
  for (int number = 0; twins.first.empty(); ++number) {
    const std::string name = std::to_string(number);
    const std::uint32_t hash = Tape::hash_of({0, "read", "proc/" + name});
    if (const auto [known, is_new] = seen.emplace(hash, name); !is_new)
      twins = {known->second, name};
  }
  const auto call = [](const std::string& name) {
    return std::pair(Question{0, "read", "proc/" + name}, Answer{{name}, {}});
  };
  Player player({{{}, {call(twins.first)}},
                 {std::chrono::seconds(1), {call(twins.second), call(twins.second)}}});
  CHECK(!player.host()->read_file({Root::procfs, twins.second}));
  player.advance();
  CHECK(player.host()->read_file({Root::procfs, twins.first}).value() == twins.first);
  CHECK(player.host()->read_file({Root::procfs, twins.second}).value() == twins.second);
}

TEST_CASE("A netlink answer does not last into the next pass") {
  const auto call = std::pair(Question::of(0, std::string(16, '\0')), Answer{{"reply"}, {}});
  Player player({{{}, {call}}, {std::chrono::seconds(1), {}}});
  const auto ask = [&] {
    return player.host()->exchange(call.first.subject, [](auto) { return Flow::done; });
  };
  CHECK(ask());
  player.advance();
  CHECK(ask().error().reason == Reason::unsupported);
}

TEST_CASE("Lines are the same however their bytes arrive") {
  const std::string text = "first\n\n" + std::string(30, 'x') + "\nlast";
  const std::string members = gzip(text.substr(0, 3), 1) + gzip("", 1) + gzip(text.substr(3), 1);
  for (const std::string& whole : {text, gzip(text, 1), members}) {
    for (std::size_t step = 2; step <= whole.size(); ++step) {
      std::string_view rest = whole;
      const auto source = [&] {
        const std::string_view piece = rest.substr(0, step);
        rest.remove_prefix(piece.size());
        return piece;
      };
      LineReader reader(source, text.size(), 10);
      std::vector<std::string> lines;
      while (!reader.is_at_end()) lines.emplace_back(reader.next_line());
      REQUIRE(lines == std::vector<std::string>{"first", "", std::string(11, 'x'), "last"});
      REQUIRE(reader.finish());
    }
  }
}

TEST_CASE("A capture of several gzip members opens only if all of them are whole") {
  const std::string plain = gunzip(kept_capture("v1-linux-6.12"), SIZE_MAX).value();
  const std::string first = gzip(plain.substr(0, 1000), 1);
  const std::string both = first + gzip(plain.substr(1000), 1);
  CHECK(parse_capture(both).value().passes.size() == 2);
  CHECK(parse_capture(both, {.bytes = plain.size() - 1}).error().reason == Reason::limit);
  for (const std::string& bad : {first, both.substr(0, both.size() - 1), both + "x"}) {
    CHECK_THAT(parse_capture(bad).error().message, has_text("cut short"));
  }
}

}  // namespace
}  // namespace rdma
