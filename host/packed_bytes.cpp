#include "host/packed_bytes.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <stdexcept>

namespace rdma {

PackedBytes::PackedBytes()
    : compressor_(libdeflate_alloc_compressor(1), libdeflate_free_compressor),
      decompressor_(libdeflate_alloc_decompressor(), libdeflate_free_decompressor) {
  if (!compressor_ || !decompressor_) throw std::bad_alloc();
}

void PackedBytes::append(std::string_view bytes) {
  size_ += bytes.size();
  while (!bytes.empty()) {
    const std::string_view fitting = bytes.substr(0, kBlockBytes - tail_.size());
    tail_.append(fitting);
    bytes.remove_prefix(fitting.size());
    if (tail_.size() == kBlockBytes) pack_tail();
  }
}

void PackedBytes::seal() {
  if (!tail_.empty()) pack_tail();
  compressor_.reset();
}

void PackedBytes::pack_tail() {
  std::string packed(libdeflate_deflate_compress_bound(compressor_.get(), tail_.size()), '\0');
  const std::size_t size = libdeflate_deflate_compress(compressor_.get(), tail_.data(),
                                                       tail_.size(), packed.data(), packed.size());
  blocks_.emplace_back(packed, 0, size);
  tail_.clear();
}

std::string_view PackedBytes::block(std::size_t number) {
  Unpacked& unpacked = unpacked_[number % kUnpackedBlocks];
  if (unpacked.number == number) return unpacked.bytes;
  const std::string& packed = blocks_.at(number);
  unpacked.bytes.resize(std::min(kBlockBytes, size_ - number * kBlockBytes));
  if (libdeflate_deflate_decompress(decompressor_.get(), packed.data(), packed.size(),
                                    unpacked.bytes.data(), unpacked.bytes.size(),
                                    nullptr) != LIBDEFLATE_SUCCESS) {
    throw std::logic_error("a packed block is damaged");
  }
  unpacked.number = number;
  return unpacked.bytes;
}

std::string PackedBytes::read(std::size_t position, std::size_t count) {
  if (position + count > size_) throw std::out_of_range("a read beyond the packed bytes");
  std::string bytes;
  bytes.reserve(count);
  while (bytes.size() < count) {
    const std::size_t at = position + bytes.size();
    bytes.append(block(at / kBlockBytes).substr(at % kBlockBytes, count - bytes.size()));
  }
  return bytes;
}

}  // namespace rdma
