#pragma once

#include "host/recording.hpp"

// The format is described in docs/captures.md. Every version that was ever written stays readable.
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

// Takes the content of a file, gzipped or not.
Result<Capture> parse_capture(std::string content, CaptureLimits limits = {});

}  // namespace rdma
