// The innermost loops of copies and casts, compiled once for each SIMD target. No pointer needs any
// alignment.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lamina/support/cast_loop.hpp"
#include "lamina/support/simd.hpp"
#include "lamina/type.h"

namespace lamina {

inline constexpr int kRealTags = LAM_TAG_FLOAT64 + 1;

/// Tables "by width" are indexed by the base 2 logarithm of a size in bytes.
struct CastLoops {
  /// By the tags of target and source, in native byte order. Null where the bits stay as they are,
  /// and between a 16-bit float and most other types, which go by way of float32.
  Cast cast[kRealTags][kRealTags];
  /// Reverses the bytes of each value, by width.
  Cast swap[4];
  /// Follows each value with a zero of its size, by width.
  Cast add_zero_parts[4];

  /// The position of the first value that is unfit, or -1. For 64-bit integers, that is one whose
  /// distance up from `least`, modulo 2^64, is more than `span`.
  int64_t (*find_outside)(const std::byte* integers, int64_t count, uint64_t least, uint64_t span);
  /// For doubles, one that is not a whole number from `least` up to, but not including, `end`.
  int64_t (*find_inexact)(const std::byte* doubles, int64_t count, double least, double end);
  /// For doubles, one that is finite with a magnitude of `limit` or more.
  int64_t (*find_huge)(const std::byte* doubles, int64_t count, double limit);
};

/// Copies items of `size` bytes.
using Move = void (*)(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
                      int64_t count, int64_t size);

/// Sets item j of the target's row i to item i of the source's row j. Rows are dense.
using Transpose = void (*)(std::byte* to, int64_t to_stride, const std::byte* from,
                           int64_t from_stride, int64_t to_rows, int64_t from_rows);

struct MoveLoops {
  /// By width, up to 16 bytes, and for any size.
  Move move[5];
  Move move_any;
  Transpose transpose[5];

  /// Copies past the caches. `finish_streaming` must come before another thread reads the target.
  void (*stream)(std::byte* to, const std::byte* from, int64_t size);
  void (*finish_streaming)();

  int64_t (*count_ones)(const std::byte* bytes, int64_t size);
};

extern const PerTarget<const CastLoops> kCastTargets;
extern const PerTarget<const MoveLoops> kMoveTargets;

template <class T>
[[gnu::always_inline]] inline T load(const std::byte* from, int64_t index = 0) noexcept {
  T value;
  __builtin_memcpy(&value, from + index * int64_t{sizeof(T)}, sizeof(T));
  return value;
}

template <class T>
[[gnu::always_inline]] inline void store(std::byte* to, int64_t index, T value) noexcept {
  __builtin_memcpy(to + index * int64_t{sizeof(T)}, &value, sizeof(T));
}

}  // namespace lamina
