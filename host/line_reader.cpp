#include "host/line_reader.hpp"

#include <zlib.h>

#include <algorithm>
#include <utility>

#include "base/strings.hpp"
#include "host/gzip.hpp"

namespace rdma {
namespace {

constexpr std::size_t kUnpackedAtOnce = 1U << 17U;

void end_gzip_stream(z_stream* stream) {
  inflateEnd(stream);
  delete stream;
}

}  // namespace

LineReader::LineReader(ByteSource source, std::size_t max_bytes, std::size_t max_line_bytes)
    : source_(std::move(source)),
      bytes_left_(max_bytes),
      max_line_bytes_(max_line_bytes),
      gzip_(nullptr, end_gzip_stream) {}

// libdeflate, which packs captures, can only unpack a whole member at once.
Result<std::string_view> LineReader::next_unpacked() {
  z_stream& stream = *gzip_;
  stream.next_out = reinterpret_cast<Bytef*>(unpacked_.data());
  stream.avail_out = kUnpackedAtOnce;
  while (stream.avail_out == kUnpackedAtOnce) {
    if (packed_.empty()) {
      auto more = source_();
      if (!more || (more->empty() && is_between_members_)) return more;
      packed_ = *more;
    }
    if (std::exchange(is_between_members_, false)) inflateReset(&stream);
    const std::size_t offered = std::min(packed_.size(), kUnpackedAtOnce);
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed_.data()));
    stream.avail_in = static_cast<uInt>(offered);
    const int result = inflate(&stream, Z_NO_FLUSH);
    packed_.remove_prefix(offered - stream.avail_in);
    if (result == Z_MEM_ERROR) throw std::bad_alloc();
    if (result != Z_OK && result != Z_STREAM_END) return fail(Reason::malformed, "bad gzip data");
    is_between_members_ = result == Z_STREAM_END;
  }
  return std::string_view(unpacked_).substr(0, kUnpackedAtOnce - stream.avail_out);
}

Result<std::string_view> LineReader::next_text() {
  if (gzip_) return next_unpacked();
  auto bytes = source_();
  if (std::exchange(has_begun_, true) || !bytes || !is_gzip(*bytes)) return bytes;
  constexpr int kGzipFormat = 16;
  gzip_.reset(new z_stream{});
  if (inflateInit2(gzip_.get(), MAX_WBITS + kGzipFormat) != Z_OK) throw std::bad_alloc();
  packed_ = *bytes;
  unpacked_.resize(kUnpackedAtOnce);
  return next_unpacked();
}

bool LineReader::has_more() {
  if (!text_.empty() || outcome_) return !text_.empty();
  const auto text = next_text();
  if (!text) {
    outcome_ = fail(text.error());
  } else if (text->size() > bytes_left_) {
    outcome_ = fail(Reason::limit, "too large when unpacked");
  } else if (text->empty()) {
    outcome_ = Result<void>();
  } else {
    text_ = *text;
    bytes_left_ -= text_.size();
  }
  return !text_.empty();
}

std::string_view LineReader::next_line() {
  line_.clear();
  while (has_more()) {
    const std::size_t end = text_.find('\n');
    const std::string_view piece =
        text_.substr(0, std::min(end, max_line_bytes_ + 1 - line_.size()));
    const bool is_complete = end != std::string_view::npos;
    text_.remove_prefix(is_complete ? end + 1 : text_.size());
    if (is_complete && line_.empty()) return piece;
    line_.append(piece);
    if (is_complete) break;
  }
  return line_;
}

bool LineReader::is_rest_blank() {
  while (has_more()) {
    if (!trim(text_).empty()) return false;
    text_ = {};
  }
  return true;
}

Result<void> LineReader::finish() {
  while (has_more()) text_ = {};
  return *outcome_;
}

}  // namespace rdma
