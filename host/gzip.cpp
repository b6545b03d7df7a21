#include "host/gzip.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <memory>

namespace rdma {

std::string gzip(std::string_view plain, int level) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string packed(libdeflate_gzip_compress_bound(compressor.get(), plain.size()), '\0');
  packed.resize(libdeflate_gzip_compress(compressor.get(), plain.data(), plain.size(),
                                         packed.data(), packed.size()));
  return packed;
}

Result<std::string> gunzip(std::string_view packed, std::size_t max_bytes) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  // Do not trust the size in the gzip trailer: in a truncated file it is garbage.
  for (std::size_t room = 8 * packed.size() + 1;; room *= 3) {
    std::string plain(std::min(room, max_bytes), '\0');
    std::size_t used = 0;
    std::size_t size = 0;
    const libdeflate_result result = libdeflate_gzip_decompress_ex(
        decompressor.get(), packed.data(), packed.size(), plain.data(), plain.size(), &used, &size);
    if (result == LIBDEFLATE_SUCCESS && used == packed.size()) {
      plain.resize(size);
      return plain;
    }
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE) return fail(Reason::malformed, "bad gzip data");
    if (room >= max_bytes) return fail(Reason::limit, "too large when unpacked");
  }
}

}  // namespace rdma
