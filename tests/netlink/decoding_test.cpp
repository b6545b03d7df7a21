#include <random>

#include "host/capture_file.hpp"
#include "host/player.hpp"
#include "host/recorder.hpp"
#include "netlink/names.hpp"
#include "netlink/statistics.hpp"
#include "tests/support/scene.hpp"
#include "tests/support/wire.hpp"

namespace rdma {
namespace {

std::string mr_datagram(const std::string& entry) {
  return wire::data(wire::attribute(RDMA_NLDEV_ATTR_RES_MR,
                                    wire::attribute(RDMA_NLDEV_ATTR_RES_MR_ENTRY, entry)));
}

Result<std::vector<nldev::Resource>> decode_mrs(const FakeHost::Datagrams& datagrams) {
  FakeHost host;
  host.intercept = [&](const FakeHost::Asked&) { return datagrams; };
  std::vector<nldev::Resource> found;
  const auto keep = [&](const nldev::Resource& resource) { found.push_back(resource); };
  return nldev::dump_resources(host, 0, nldev::kMrTable, keep, [] { return true; }).map([&] {
    return found;
  });
}

TEST_CASE("Fields are found in any order, among padding and unknown attributes") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    const auto id = static_cast<std::uint32_t>(random());
    const std::uint64_t length = random();
    std::vector<std::string> fields{wire::u32(RDMA_NLDEV_ATTR_RES_MRN, id), of_length(length),
                                    made_by(0), wire::attribute(RDMA_NLDEV_ATTR_PAD, "")};
    for (std::uint64_t extra = random() % 5; extra > 0; --extra) {
      const auto type = static_cast<unsigned>(200 + random() % 1000);
      fields.push_back(wire::attribute(type | NLA_F_NESTED, std::string(random() % 23, '\xff')));
    }
    std::shuffle(fields.begin(), fields.end(), random);
    const std::string entry = std::accumulate(fields.begin(), fields.end(), std::string());
    const auto found = decode_mrs({mr_datagram(entry) + wire::done()});
    REQUIRE(found.value().size() == 1);
    const nldev::Resource& mr = found->front();
    REQUIRE((mr.id == id && mr.length == length && !mr.thread && !mr.pd));
  }
}

TEST_CASE("A datagram cut at any byte is malformed") {
  const std::string whole = mr_datagram(of_length(1) + made_by(2));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const auto found = decode_mrs({whole.substr(0, size), wire::done()});
    REQUIRE((!found && found.error().reason == Reason::malformed));
  }
}

TEST_CASE("Malformed messages are refused") {
  std::string huge = mr_datagram("");
  huge.replace(0, 4, "\xf0\xff\xff\xff");
  const FakeHost::Datagrams malformed{
      huge,
      mr_datagram(wire::u32(RDMA_NLDEV_ATTR_RES_MRLEN, 1)),
      mr_datagram(wire::attribute(RDMA_NLDEV_ATTR_RES_KERN_NAME, "open")),
      mr_datagram(wire::raw(nlattr{0, 1})),
      mr_datagram(wire::raw(nlattr{400, 1})),
      wire::data(""),
      wire::message(NLMSG_DONE, ""),
      wire::message(NLMSG_OVERRUN, ""),
      wire::refusal(0),
      wire::message(NLMSG_DONE, wire::raw(INT32_MIN))};
  for (const std::string& datagram : malformed) {
    const auto found = decode_mrs({datagram, wire::done()});
    CHECK((!found && found.error().reason == Reason::malformed));
  }
}

TEST_CASE("A dump may have one empty message, but must get on") {
  const std::string empty = wire::data(wire::attribute(RDMA_NLDEV_ATTR_RES_MR, ""));
  CHECK(decode_mrs({empty, mr_datagram(""), wire::done()}).value().size() == 1);
  CHECK(decode_mrs(FakeHost::Datagrams(100, empty)).error().message ==
        "mr dump: makes no progress");
  const FakeHost::Datagrams endless(nldev::kMaxDumpDatagrams + 1, mr_datagram(""));
  CHECK(decode_mrs(endless).error().reason == Reason::limit);
}

TEST_CASE("Damage to a real kernel's replies never harms the decoder") {
  FakeHost::Datagrams samples;
  const Player player(parse_capture(kept_capture("v1-linux-6.12")).value().passes);
  Recorder recorder(player.host());
  Scraper(recorder.host(), {.is_replay = true}, [](auto&&...) {}).scrape();
  for (const auto& [question, answer] : recorder.take_calls()) {
    if (question.is_netlink() && !answer.parts.empty()) samples.push_back(answer.parts[0]);
  }
  std::ranges::sort(samples);  // the workers ask in any order
  REQUIRE(samples.size() > 20);
  std::mt19937 random(2);
  std::array<int, 2> outcomes{};
  for (int round = 0; round < 1500; ++round) {
    std::string damaged = samples[random() % samples.size()];
    for (auto hits = 1 + random() % 3; hits > 0; --hits) {
      damaged[random() % damaged.size()] = static_cast<char>(random());
    }
    FakeHost host;
    host.intercept = [&](const auto&) { return FakeHost::Datagrams{damaged, wire::done()}; };
    const auto note = [&](const auto& result) { ++outcomes.at(result ? 1 : 0); };
    note(nldev::list_devices(host));
    note(nldev::get_summary(host, 0));
    note(nldev::get_port(host, 0, 1));
    note(nldev::get_port_counters(host, 0, 1));
    note(nldev::dump_counter_sets(host, 0));
    for (const auto* table : {&nldev::kQpTable, &nldev::kCqTable, &nldev::kCmIdTable}) {
      note(nldev::dump_resources(
          host, 0, *table, [](const auto&) {}, [] { return true; }));
    }
  }
  CHECK(outcomes[0] > 1000);
  CHECK(outcomes[1] > 1000);
}

TEST_CASE("Enumerations have names, or else numbers") {
  CHECK(nldev::qp_type_name(8) == "RAW_PACKET");
  CHECK(nldev::qp_type_name(7) == "7");
  CHECK(nldev::qp_type_name(255) == "DRIVER");
  CHECK(nldev::port_space_name(0x13F) == "IB");
  CHECK(nldev::port_space_name(3) == "3");
  CHECK(nldev::node_type_name(0) == "0");
  CHECK(nldev::qp_state_name(std::nullopt).empty());
}

}  // namespace
}  // namespace rdma
