#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/error.hpp"

struct z_stream_s;

namespace rdma {

// Gives some more bytes, which last until the next call, and none at the end. Only the last piece
// may be a single byte.
using ByteSource = std::function<Result<std::string_view>()>;

// Reads lines from plain text, or from any number of gzip members, without holding the whole.
// After a failure it behaves as at the end.
class LineReader {
 public:
  LineReader(ByteSource source, std::size_t max_bytes, std::size_t max_line_bytes);

  // Without its line end, and valid until the next call. A longer line than allowed is cut to one
  // byte more than that.
  std::string_view next_line();
  bool is_at_end() { return !has_more(); }
  // Reads on while there is only white space.
  bool is_rest_blank();
  // Reads to the end. Fails as the source did, with Reason::malformed for bad gzip data, and with
  // Reason::limit beyond `max_bytes` of text.
  Result<void> finish();

 private:
  bool has_more();
  Result<std::string_view> next_text();
  Result<std::string_view> next_unpacked();

  ByteSource source_;
  std::size_t bytes_left_;
  std::size_t max_line_bytes_;
  bool has_begun_ = false;
  std::optional<Result<void>> outcome_;
  std::string_view text_;  // not yet given out
  std::string line_;       // one that spans several pieces of text

  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> gzip_;  // null for plain text
  std::string_view packed_;
  std::string unpacked_;
  bool is_between_members_ = false;
};

}  // namespace rdma
