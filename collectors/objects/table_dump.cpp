#include "collectors/objects/table_dump.hpp"

#include "collectors/objects/pacer.hpp"

namespace rdma {

Result<void> TableDump::read_while(const std::function<bool()>& wants_more) {
  Host& host = reading_.context.host;
  Pacer pacer(host);
  std::optional<Time> now;  // read once for each datagram
  const auto take = [&](const nldev::Resource& resource) {
    if (!now) now = host.now();
    last_id_ = resource.id;
    if (reading_.table.by_id == nldev::Table::ById::with_port && !resource.port) {
      last_without_port_ = std::max(last_without_port_, resource.id);
    }
    reading_.take(resource, *now);
  };
  return nldev::dump_resources(host, reading_.device(), reading_.table, take, [&] {
    ++datagrams_;
    if (!wants_more() || reading_.seen() > reading_.context.settings.max_objects) return false;
    pacer.pause();
    now.reset();
    return true;
  });
}

}  // namespace rdma
