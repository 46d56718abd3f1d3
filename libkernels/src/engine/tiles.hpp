// The loops that move tiles and masks around a kernel. A mask has a bit for each element of a tile,
// set where it is present, in words of 64; its bits past the tile's end have no meaning.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lamina {

inline constexpr int64_t kCacheLine = 64;
/// The most elements in a tile.
inline constexpr int64_t kTile = 1024;
/// Tile buffers and masks have this many spare bytes at their end, which loops may overwrite.
inline constexpr int64_t kTileSlack = 128;

/// Rows and columns of items in memory, with strides in bytes.
struct Grid {
  std::byte* data;
  int64_t row_stride;
  int64_t column_stride;
};

/// Fills a tile with `count` items that lie `stride` bytes apart.
using Gather = void (*)(std::byte* tile, const std::byte* from, int64_t stride, int64_t count);

struct TileLoops {
  /// The loop for numbers of this size and stride.
  Gather (*gather_for)(int64_t size, int64_t stride);
  /// Copies items of `size` bytes, which need no alignment.
  void (*copy)(int64_t size, const Grid& to, const Grid& from, int64_t rows, int64_t columns);
  /// Copies bytes past the caches. `fence` must follow before another thread reads them.
  void (*stream)(std::byte* to, const std::byte* from, int64_t bytes);
  void (*fence)();
  /// Fills a tile with elements `start` to `start + count` of lists in which every element of list
  /// r, from `offsets[r]` on, is item r of `from`. List 0 holds `start`. Returns the last list.
  int64_t (*repeat)(int64_t size, std::byte* tile, const std::byte* from, int64_t stride,
                    const int64_t* offsets, int64_t start, int64_t count);
  /// A mask as a tile of bools, and the reverse.
  void (*expand)(uint8_t* tile, const uint64_t* mask, int64_t count);
  void (*pack)(uint64_t* mask, const uint8_t* tile, int64_t count);
  /// Copies a tile, with `*filler` in the place of missing items.
  void (*fill_missing)(int64_t size, std::byte* to, const std::byte* from, const uint64_t* mask,
                       const void* filler, int64_t count);
};

/// Those of the SIMD target in use.
const TileLoops& tile_loops() noexcept;

inline bool is_set(const uint64_t* mask, int64_t bit) {
  return (mask[bit >> 6] >> (bit & 63) & 1) != 0;
}

inline bool is_set(const uint8_t* bitmap, int64_t bit) {
  // Another thread may be writing other bits of this byte.
  return (__atomic_load_n(bitmap + (bit >> 3), __ATOMIC_RELAXED) >> (bit & 7) & 1) != 0;
}

}  // namespace lamina
