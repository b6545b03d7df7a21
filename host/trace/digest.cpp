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

namespace {

constexpr unsigned kDigestVersion = 1;

template <typename Archive, typename Digest>
void transfer_members(Archive& archive, Digest& digest) {
  archive(digest.sequence, digest.features, digest.lost_events, digest.places, digest.creations,
          digest.failures, digest.births, digest.untracked, digest.sites);
}

}  // namespace

std::string encode_digest(const TraceDigest& digest) {
  ArchiveWriter archive;
  archive(kDigestVersion);
  transfer_members(archive, digest);
  return std::move(archive).take();
}

Result<TraceDigest> decode_digest(std::string_view bytes) {
  TraceDigest digest;
  try {
    ArchiveReader archive(bytes);
    if (archive.next<unsigned>() != kDigestVersion) {
      return fail(Reason::malformed, "the traced events are in a newer format");
    }
    transfer_members(archive, digest);
    ArchiveReader::require(archive.is_at_end());
    for (const auto& one : digest.creations) {
      ArchiveReader::require(one.caller.place < digest.places.size() &&
                             one.buckets.size() <= TRACE_BUCKETS);
    }
    for (const auto& one : digest.failures) {
      ArchiveReader::require(one.caller.place < digest.places.size());
    }
  } catch (const std::invalid_argument&) {
    return fail(Reason::malformed, "the traced events are damaged");
  }
  return digest;
}

}  // namespace rdma
