#pragma once

#include "exporter/views/json_fields.hpp"

// Reads what a running exporter has served. The text comes from a port that any user may have
// opened, so nothing in it is taken on trust. Each of these throws if it is unfit.
namespace rdma {

Json parse_shallow_json(std::string_view text);
double amount_in(const Json& value);
// The reverse of put_process().
Owner owner_in(const Json& entry);

}  // namespace rdma
