#pragma once

#include "exporter/scrape/target.hpp"

namespace rdma {

// What a scrape has gathered.
struct Gathered {
  Target host;
  std::vector<Target> devices;
  CollectorSet enabled;
  CollectorSet selected;  // others may have run too, for the sake of these
  bool lists_connections = false;
};

// Puts the collectors' results and the devices' objects together. `view` says where they are from.
HostView assemble(const Gathered& gathered, const Settings& settings, TraceLog& trace,
                  HostView view);

}  // namespace rdma
