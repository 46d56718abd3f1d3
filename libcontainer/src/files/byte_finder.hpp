// Finds the bytes that give a text its structure, 64 at a time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace lamina::files {

/// `test` takes a vector of 16 bytes and compares it, as in `(bytes == ',') | (bytes == '\n')`.
/// The 64 bytes after `end` must be readable.
template <class Test>
class ByteFinder {
 public:
  ByteFinder(const char* begin, const char* end, Test test) : end_(end), test_(test) {
    load(begin);
  }

  /// The next byte that passes the test, or the end.
  const char* next() {
    while (found_ == 0) {
      if (end_ - base_ <= kWindow) return end_;
      load(base_ + kWindow);
    }
    const char* position = base_ + std::countr_zero(found_);
    found_ &= found_ - 1;
    return std::min(position, end_);
  }

  /// Passes over all that is before `position`.
  void seek(const char* position) {
    if (position - base_ < kWindow) {
      found_ &= ~uint64_t{0} << (position - base_);
    } else {
      load(std::min(position, end_));
    }
  }

 private:
  using Bytes = signed char __attribute__((vector_size(16)));
  static constexpr int kWindow = 64;

  static uint64_t to_bits(Bytes passed) {
#ifdef __SSE2__
    return static_cast<uint32_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(passed)));
#else
    const auto halves = std::bit_cast<std::array<uint64_t, 2> >(passed);
    const auto gather = [](uint64_t half) {
      if constexpr (std::endian::native == std::endian::big) half = __builtin_bswap64(half);
      return (half & 0x8080808080808080U) * 0x0002040810204081U >> 56;
    };
    return gather(halves[0]) | gather(halves[1]) << 8;
#endif
  }

  void load(const char* base) {
    base_ = base;
    found_ = 0;
#pragma GCC unroll 4
    for (int i = 0; i < kWindow; i += 16) {
      Bytes bytes;
      std::memcpy(&bytes, base + i, sizeof bytes);
      found_ |= to_bits(std::bit_cast<Bytes>(test_(bytes))) << i;
    }
  }

  const char* base_ = nullptr;
  uint64_t found_ = 0;  // a bit for each byte from base_ on
  const char* end_;
  Test test_;
};

}  // namespace lamina::files
