#pragma once

#include "host/tape.hpp"

// The format is described in docs/formats.md. Every version that was ever written stays readable.
namespace rdma {

inline constexpr std::uint64_t kCaptureVersion = 1;

struct CaptureLimits {
  std::size_t bytes = 256U << 20U;  // uncompressed
  std::size_t records = 4'000'000;
  std::size_t passes = 1000;
};

class CaptureWriter {
 public:
  explicit CaptureWriter(const CaptureHeader& header, CaptureLimits limits = {});

  // Fails if adding the pass would make the file too large to read back.
  Result<void> add(const RecordedPass& pass);
  std::size_t passes() const { return passes_; }
  // The content of the file.
  std::string finish() &&;

 private:
  CaptureLimits limits_;
  std::string text_;
  std::size_t records_ = 1;
  std::size_t passes_ = 0;
};

struct Capture {
  CaptureHeader header;
  Tape passes;  // at least one, in time order
};

// Takes the content of a file, gzipped or not.
Result<Capture> parse_capture(std::string_view content, CaptureLimits limits = {});
// The same for a file, which may be a pipe. It is never in memory as a whole. Errors name it.
Result<Capture> read_capture(const std::string& path, CaptureLimits limits = {});

}  // namespace rdma
