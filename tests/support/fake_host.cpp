#include "tests/support/fake_host.hpp"

#include <cerrno>
#include <set>

#include "tests/support/wire.hpp"

namespace rdma {
namespace {

template <typename Value>
Value take_value(std::string_view bytes) {
  Value value{};
  std::memcpy(&value, bytes.data(), std::min(sizeof value, bytes.size()));
  return value;
}

FakeHost::Asked take_request(std::string_view& bytes) {
  const auto header = take_value<nlmsghdr>(bytes);
  FakeHost::Asked asked{RDMA_NL_GET_OP(header.nlmsg_type) + 0U,
                        (header.nlmsg_flags & NLM_F_DUMP) != 0, header.nlmsg_seq};
  for (std::size_t at = sizeof header; at < header.nlmsg_len; at += 8) {
    asked.attributes[take_value<nlattr>(bytes.substr(at)).nla_type] =
        take_value<std::uint32_t>(bytes.substr(at + 4));
  }
  bytes.remove_prefix(header.nlmsg_len);
  return asked;
}

Flow deliver(const FakeHost::Datagrams& datagrams, const DatagramReader& reader) {
  for (const std::string& datagram : datagrams) {
    if (const Flow flow = reader(datagram); flow != Flow::more) return flow;
  }
  return Flow::more;
}

std::string device_attributes(std::uint32_t index, const FakeHost::FakeDevice& device) {
  return wire::u32(RDMA_NLDEV_ATTR_DEV_INDEX, index) +
         wire::text(RDMA_NLDEV_ATTR_DEV_NAME, device.name) +
         wire::u32(RDMA_NLDEV_ATTR_PORT_INDEX, device.ports);
}

std::string summary_attributes(const FakeHost::FakeDevice& device) {
  std::string entries;
  for (const auto& [name, objects] : device.tables) {
    std::string entry = wire::text(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME, std::string(name)) +
                        wire::u64(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR, objects.size());
    if (device.summary_limits.contains(name))
      entry += wire::u64(118, device.summary_limits.at(name));
    entries += wire::attribute(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY, entry);
  }
  return wire::attribute(RDMA_NLDEV_ATTR_RES_SUMMARY | NLA_F_NESTED, entries);
}

std::string key_of(const Query& query) {
  if (query.operation == Operation::verbs_limits) return "verbs";
  if (query.operation == Operation::trace) return "trace";
  const char* prefix = query.root == Root::sysfs ? "sys/" : "proc/";
  if (query.root == Root::pod_logs) prefix = "logs/";
  if (query.root == Root::dev) prefix = "dev/";
  if (query.operation == Operation::netdev_statistics) prefix = "ethtool/";
  if (query.operation == Operation::firmware_health) prefix = "devlink/";
  if (query.operation == Operation::is_process) prefix = "pidfd/";
  return prefix + std::string(query.subject);
}

}  // namespace

std::string made_by(std::uint32_t thread) { return wire::u32(RDMA_NLDEV_ATTR_RES_PID, thread); }
std::string in_pd(std::uint32_t pd) { return wire::u32(RDMA_NLDEV_ATTR_RES_PDN, pd); }
std::string in_context(std::uint32_t context) {
  return wire::u32(RDMA_NLDEV_ATTR_RES_CTXN, context);
}
std::string on_port(std::uint32_t port) { return wire::u32(RDMA_NLDEV_ATTR_PORT_INDEX, port); }
std::string of_length(std::uint64_t bytes) { return wire::u64(RDMA_NLDEV_ATTR_RES_MRLEN, bytes); }

std::optional<std::uint32_t> FakeHost::Asked::device() const {
  const auto found = attributes.find(RDMA_NLDEV_ATTR_DEV_INDEX);
  return found != attributes.end() ? std::optional(found->second) : std::nullopt;
}

std::uint32_t FakeHost::add_device(const std::string& name) {
  FakeDevice& device = devices[next_index_];
  device.name = name;
  for (const nldev::Table* table : nldev::kTables) device.tables[table->name] = {};
  std::string limits;
  append_named_value(limits, "qp", 262144);
  append_named_value(limits, "srq", 0);
  files["verbs"] = limits;
  return next_index_++;
}

std::uint32_t FakeHost::add(std::uint32_t device, const nldev::Table& table, std::uint32_t count,
                            const std::string& attributes, std::optional<std::uint32_t> first_id) {
  Objects& objects = devices.at(device).tables.at(table.name);
  std::uint32_t id = first_id.value_or(objects.empty() ? 2 : objects.rbegin()->first + 1);
  for (; count > 0; --count) objects[id++] = attributes;
  return id - 1;
}

void FakeHost::add_process(std::uint32_t pid, const std::string& comm, std::uint64_t start_ticks) {
  const std::string id = std::to_string(pid);
  files["proc/" + id + "/status"] =
      "Name:\tx\nTgid:\t" + id + "\nUid:\t7\t7\t7\t7\nVmPin:\t 8 kB\n";
  files["proc/" + id + "/stat"] = id + " (" + comm + ") S 1 1 1 0 -1 0 0 0 0 0 3 4 0 0 20 0 1 0 " +
                                  std::to_string(start_ticks) + " 0 0\n";
}

void FakeHost::remove_process(std::uint32_t pid) {
  const std::string folder = "proc/" + std::to_string(pid) + "/";
  std::erase_if(files, [&](const auto& file) { return file.first.starts_with(folder); });
}

Time FakeHost::now() {
  // Between two seconds, since ages are rounded to them.
  constexpr Time kStart{std::chrono::hours(100) + std::chrono::milliseconds(500)};
  return kStart + Duration(skipped_) + (follows_real_time ? Clock::now() - made_ : Duration());
}

void FakeHost::pause(Duration duration) {
  paused += duration.count();
  advance(duration);
}

Flow FakeHost::dump(const Asked& asked, const nldev::Table& table, const Objects& objects,
                    const DatagramReader& reader) {
  for (std::size_t position = 0; position < objects.size();) {
    std::string entries;
    auto object = std::next(objects.begin(), static_cast<std::ptrdiff_t>(position));
    for (std::size_t n = 0; n < entries_per_datagram && object != objects.end(); ++n, ++object) {
      entries += wire::attribute(table.entry_attribute,
                                 wire::u32(table.id_attribute, object->first) + object->second);
      ++position;
      ++dumped_entries;
    }
    const Flow flow = reader(wire::data(wire::attribute(table.table_attribute, entries)));
    if (flow != Flow::more) return flow;
    if (between_datagrams) between_datagrams(asked);
  }
  return reader(wire::done());
}

Flow FakeHost::reply(const Asked& asked, const DatagramReader& reader) {
  if (const auto datagrams = intercept ? intercept(asked) : std::nullopt) {
    return deliver(*datagrams, reader);
  }
  if (asked.command == RDMA_NLDEV_CMD_GET && asked.is_dump) {
    Datagrams datagrams;
    for (const auto& [index, one] : devices)
      datagrams.push_back(wire::data(device_attributes(index, one)));
    datagrams.push_back(wire::done());
    return deliver(datagrams, reader);
  }
  const auto device = devices.find(asked.device().value_or(UINT32_MAX));
  if (device == devices.end()) {
    return reader(asked.is_dump ? wire::done(EINVAL) : wire::refusal(EINVAL, asked.sequence));
  }
  if (asked.command == RDMA_NLDEV_CMD_GET) {
    return reader(wire::data(device_attributes(device->first, device->second)));
  }
  if (asked.command == RDMA_NLDEV_CMD_RES_GET) {
    return reader(wire::data(summary_attributes(device->second)));
  }
  if (asked.command == RDMA_NLDEV_CMD_PORT_GET) {
    const std::string& netdev = device->second.netdev;
    return reader(
        wire::data(wire::u8(RDMA_NLDEV_ATTR_PORT_STATE, 4) +
                   (netdev.empty() ? "" : wire::text(RDMA_NLDEV_ATTR_NDEV_NAME, netdev))));
  }
  for (const nldev::Table* table : nldev::kTables) {
    if (table->command != asked.command) continue;
    const Objects& objects = device->second.tables.at(table->name);
    if (asked.is_dump) return dump(asked, *table, objects, reader);
    ++requests_by_id;
    const auto object = objects.find(asked.attributes.at(table->id_attribute));
    if (object == objects.end()) return reader(wire::refusal(ENOENT, asked.sequence));
    if (const auto port = asked.attributes.find(RDMA_NLDEV_ATTR_PORT_INDEX);
        port != asked.attributes.end() &&
        object->second.find(on_port(port->second)) == std::string::npos) {
      return reader(wire::refusal(EAGAIN, asked.sequence));
    }
    ++objects_by_id;
    return reader(
        wire::data(wire::u32(table->id_attribute, object->first) + object->second, asked.sequence));
  }
  return reader(wire::refusal(EINVAL, asked.sequence));
}

Result<void> FakeHost::exchange(std::string_view request, const DatagramReader& reader) {
  if (socket_error) return fail(*socket_error);
  while (!request.empty()) {
    if (reply(take_request(request), reader) != Flow::more) return {};
  }
  return fail_with_errno(ETIMEDOUT, "netlink reply");
}

Result<std::string> FakeHost::answer(const Query& query) {
  std::string key = key_of(query);
  {
    const std::lock_guard lock(reads_mutex_);
    ++reads_[key];
  }
  if (const auto file = files.find(key); file != files.end()) return file->second;
  if (!key.ends_with('/')) key += '/';
  std::set<std::string> names;
  for (auto file = files.lower_bound(key); file != files.end() && file->first.starts_with(key);
       ++file) {
    names.insert(file->first.substr(key.size(), file->first.find('/', key.size()) - key.size()));
  }
  if (query.operation != Operation::list_directory || names.empty())
    return fail_with_errno(ENOENT, key);
  std::string list;
  for (const std::string& name : names) append_item(list, name);
  return list;
}

std::shared_ptr<Host> FakeHost::in_namespace(const Path& /*path*/, std::uint64_t /*inode*/) {
  throw std::logic_error("the model has one namespace");
}

std::size_t FakeHost::reads_of(const std::string& prefix) const {
  const std::lock_guard lock(reads_mutex_);
  std::size_t total = 0;
  for (const auto& [key, count] : reads_) total += key.starts_with(prefix) ? count : 0;
  return total;
}

}  // namespace rdma
