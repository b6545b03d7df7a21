// The input is a datagram, which answers every kind of request.

#include <algorithm>

#include "netlink/details.hpp"
#include "netlink/devices.hpp"
#include "netlink/keys.hpp"
#include "netlink/statistics.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rdma {
namespace {

class EchoHost : public Host {
 public:
  EchoHost(std::string_view datagram, bool blanks_keys)
      : datagram_(datagram), blanks_keys_(blanks_keys) {}

  Result<void> exchange(std::string_view request, const DatagramReader& reader) override {
    std::string reply(datagram_);
    if (blanks_keys_) nldev::blank_keys(request, reply);
    insist(reply.size() == datagram_.size(), "blanking keeps the length");
    // A copy of the exact size, so that the sanitizer sees a read past the end.
    const std::vector<char> exact(reply.begin(), reply.end());
    if (reader({exact.data(), exact.size()}) != Flow::more) return {};
    return fail(Reason::failed, "no more");
  }
  Result<std::string> answer(const Query& /*query*/) override {
    return fail(Reason::unsupported, "only netlink");
  }
  std::shared_ptr<Host> in_namespace(const Path& /*path*/, std::uint64_t /*inode*/) override {
    return nullptr;
  }

 private:
  std::string_view datagram_;
  bool blanks_keys_;
};

void read_tables(std::string_view datagram, bool blanks_keys) {
  EchoHost host(datagram, blanks_keys);
  const std::array<std::uint32_t, 2> numbers = {0, 1};
  for (const nldev::Table* table : nldev::kTables) {
    const auto visit = [&](const nldev::Resource& resource) {
      const auto details = nldev::describe(*table, resource.attributes);
      const bool has_key =
          std::any_of(details.begin(), details.end(), [](const auto& one) { return one.is_key; });
      insist(!blanks_keys || !has_key, "no key outlives blanking");
    };
    std::ignore = nldev::dump_resources(host, 0, *table, visit, [] { return true; });
    std::ignore = nldev::get_resources(host, 0, *table, numbers, numbers, visit, [](auto) {});
  }
}

}  // namespace

void fuzz(std::string_view input) {
  read_tables(input, false);
  read_tables(input, true);
  EchoHost host(input, false);
  std::ignore = nldev::list_devices(host);
  std::ignore = nldev::get_port(host, 0, 1);
  std::ignore = nldev::get_summary(host, 0);
  std::ignore = nldev::namespaces_share_devices(host);
  std::ignore = nldev::get_port_counters(host, 0, 1);
  std::ignore = nldev::get_optional_counters(host, 0, 1);
  std::ignore = nldev::dump_counter_sets(host, 0);
  std::ignore = nldev::get_counter_mode(host, 0, 1);
}

}  // namespace rdma
