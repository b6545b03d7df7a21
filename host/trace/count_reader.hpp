#pragma once

#include <set>

#include "host/trace/bpf_map.hpp"
#include "host/trace/digest.hpp"
#include "host/trace/trace_maps.hpp"

namespace rdma {

// Reads how the programs' counts of creations, failures and events have grown, and makes room for
// new ones.
class CountReader {
 public:
  explicit CountReader(const TraceMaps& maps)
      : places_(maps["places"]),
        suspects_(maps["suspects"]),
        incidents_(maps["incidents"]),
        peers_(maps["peers"]),
        creations_{BpfMap<trace_count_key, trace_creations>(maps["creations"])},
        failures_{BpfMap<trace_count_key, trace_failures>(maps["failures"])} {}

  Result<void> add_to(TraceDigest& digest);

 private:
  template <typename Value>
  struct Counts {
    BpfMap<trace_count_key, Value> map;
    std::map<std::string, Value> last;  // by the key's bytes
  };

  template <typename Value, typename Report>
  Result<void> read_growth(Counts<Value>& counts, const Report& report);
  TraceDigest::Caller caller_of(const trace_count_key& key, TraceDigest& digest);
  TraceDigest::Failures failure_of(const trace_count_key& key, const trace_call& call,
                                   TraceDigest& digest);
  bool add_failures_of(const trace_suspect& suspect, __u64 now, TraceDigest& digest);
  Result<void> add_open_failures(TraceDigest& digest);
  Result<void> add_incidents(TraceDigest& digest);
  Result<void> add_peers(TraceDigest& digest) const;
  Result<void> drop_unused_places();

  const BpfMap<__u64, trace_place> places_;
  const BpfMap<__u64, trace_suspect> suspects_;
  const BpfMap<trace_incident_key, trace_incident> incidents_;
  const BpfMap<trace_qp, trace_peer> peers_;
  Counts<trace_creations> creations_;
  Counts<trace_failures> failures_;
  std::map<__u64, std::uint32_t> place_indexes_;  // in the digest that is being made
  std::set<__u64> used_places_;
  std::set<__u64> unused_places_;
};

}  // namespace rdma
