#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct libdeflate_compressor;
struct libdeflate_decompressor;

namespace rdma {

// Bytes that are held compressed, in blocks, and can be read from any position once sealed.
class PackedBytes {
 public:
  PackedBytes();

  void append(std::string_view bytes);
  void seal();
  std::size_t size() const { return size_; }
  std::string read(std::size_t position, std::size_t count);

 private:
  static constexpr std::size_t kBlockBytes = 32768;
  static constexpr std::size_t kUnpackedBlocks = 64;

  struct Unpacked {
    std::size_t number = SIZE_MAX;
    std::string bytes;
  };

  void pack_tail();
  std::string_view block(std::size_t number);

  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor_;
  std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor_;
  std::vector<std::string> blocks_;
  std::string tail_;
  std::size_t size_ = 0;
  std::vector<Unpacked> unpacked_{kUnpackedBlocks};
};

}  // namespace rdma
