#include "host/trace/digest.hpp"

#include "model/archive.hpp"

namespace rdma {

template <typename Archive>
void transfer(Archive& archive, TraceDigest::Caller& caller) {
  archive(caller.place, caller.comm, caller.device);
}

template <typename Archive>
void transfer(Archive& archive, TraceDigest::Creations& one) {
  archive(one.caller, one.kind, one.count, one.nanoseconds, one.buckets);
}

template <typename Archive>
void transfer(Archive& archive, TraceDigest::Failures& one) {
  archive(one.caller, one.call, one.error, one.count, one.milliseconds, one.pid, one.uid,
          one.note.check, one.note.asked, one.note.used, one.note.limit, one.note.level);
}

template <typename Archive>
void transfer(Archive& archive, TraceDigest::Objects& some) {
  archive(some.device, some.kind, some.site, some.pid, some.started, some.ids);
}

template <typename Archive, typename Failures>
void transfer_details(Archive& archive, Failures& one) {
  archive(one.device, one.arguments, one.note.opcode, one.note.status, one.note.syndrome,
          one.note.gid_index);
  for (auto& byte : one.note.peer) archive(byte);
}

template <typename Archive>
void transfer(Archive& archive, TraceDigest::OpenFailure& one) {
  archive(one.last, one.is_at_limit, one.milliseconds_since_first, one.milliseconds_since_last,
          one.wait_status);
  transfer_details(archive, one.last);
}

template <typename Archive>
void transfer(Archive& archive, TraceDigest::ConnectedQps& some) {
  archive(some.device, some.pid, some.peer, some.gid_index, some.numbers);
}

template <typename Archive>
void transfer(Archive& archive, TraceDigest::Incidents& one) {
  archive(one.caller, one.pid, one.source, one.event, one.status, one.number, one.peer, one.local,
          one.count, one.milliseconds_since_first, one.milliseconds_since_last);
}

namespace {

constexpr unsigned kDigestVersion = 3;

template <typename Archive, typename Digest>
void transfer_members(Archive& archive, Digest& digest, unsigned version) {
  archive(digest.sequence, digest.features, digest.lost_events, digest.places, digest.creations,
          digest.failures, digest.births, digest.untracked, digest.sites);
  if (version == 1) return;
  for (auto& feature : digest.features) archive(feature.is_waiting);
  for (auto& failures : digest.failures) transfer_details(archive, failures);
  archive(digest.open_failures, digest.dropped_samples, digest.connected, digest.incidents);
}

}  // namespace

std::string encode_digest(const TraceDigest& digest) {
  ArchiveWriter archive;
  const unsigned version = digest.follows_failures ? kDigestVersion : 1;
  archive(version);
  transfer_members(archive, digest, version);
  return std::move(archive).take();
}

Result<TraceDigest> decode_digest(std::string_view bytes) {
  TraceDigest digest;
  try {
    ArchiveReader archive(bytes);
    const auto version = archive.next<unsigned>();
    if (version > kDigestVersion) {
      return fail(Reason::malformed, "the traced events are in a newer format");
    }
    ArchiveReader::require(version == 1 || version == kDigestVersion);
    transfer_members(archive, digest, version);
    digest.follows_failures = version > 1;
    ArchiveReader::require(archive.is_at_end());
    for (const auto& one : digest.creations) {
      ArchiveReader::require(one.caller.place < digest.places.size() &&
                             one.buckets.size() <= TRACE_BUCKETS);
    }
    for (const auto& one : digest.failures) {
      ArchiveReader::require(one.caller.place < digest.places.size());
    }
    for (const auto& one : digest.incidents) {
      ArchiveReader::require(one.caller.place < digest.places.size());
    }
    for (const auto& one : digest.open_failures) {
      ArchiveReader::require(one.last.caller.place < digest.places.size());
    }
  } catch (const std::invalid_argument&) {
    return fail(Reason::malformed, "the traced events are damaged");
  }
  return digest;
}

}  // namespace rdma
