#pragma once

#include "collectors/objects/table_reading.hpp"

namespace rdma {

// Dumps a table into its walk, and pauses where that takes long.
class TableDump {
 public:
  explicit TableDump(const TableReading& reading) : reading_(reading) {}

  // Starts at the table's beginning, and asks `wants_more` after each datagram.
  Result<void> read_while(const std::function<bool()>& wants_more);

  std::size_t datagrams() const { return datagrams_; }
  std::optional<std::uint32_t> last_id() const { return last_id_; }
  // The highest id that the kernel gives only in a dump, such as that of a wildcard cm_id.
  std::optional<std::uint32_t> last_without_port() const { return last_without_port_; }

 private:
  const TableReading& reading_;
  std::size_t datagrams_ = 0;
  std::optional<std::uint32_t> last_id_;
  std::optional<std::uint32_t> last_without_port_;
};

}  // namespace rdma
