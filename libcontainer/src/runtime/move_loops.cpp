// Loops that move bytes without reading them as numbers.
#include <bit>
#include <cstring>

#include "runtime/loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/move_loops.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>  // before highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;  // NOLINT(misc-unused-alias-decls): used for each target

struct Pair {
  uint64_t halves[2];
};

/// A constant step lets the compiler use vector loads and shuffles.
template <class T, int64_t Step>
HWY_INLINE void gather(std::byte* __restrict to, const std::byte* __restrict from, int64_t count) {
  for (int64_t i = 0; i < count; ++i) store(to, i, load<T>(from, i * Step));
}

template <class T>
HWY_INLINE void move_each(std::byte* to, int64_t to_stride, const std::byte* from,
                          int64_t from_stride, int64_t count) {
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    const std::byte* source = from + i * from_stride;
    std::byte* target = to + i * to_stride;
    const T a = load<T>(source);
    const T b = load<T>(source + from_stride);
    const T c = load<T>(source + 2 * from_stride);
    const T d = load<T>(source + 3 * from_stride);
    store(target, 0, a);
    store(target + to_stride, 0, b);
    store(target + 2 * to_stride, 0, c);
    store(target + 3 * to_stride, 0, d);
  }
  for (; i < count; ++i) store(to + i * to_stride, 0, load<T>(from + i * from_stride));
}

template <class T>
void move(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
          int64_t count, int64_t /*size*/) {
  constexpr int64_t kSize = sizeof(T);
  if (to_stride != kSize) {
    move_each<T>(to, to_stride, from, from_stride, count);
  } else if (from_stride == kSize) {
    std::memcpy(to, from, static_cast<size_t>(count * kSize));
  } else if (from_stride == 0) {
    gather<T, 0>(to, from, count);
  } else if (kSize < 16 && from_stride == -kSize) {
    gather<T, -1>(to, from, count);
  } else if (kSize < 16 && from_stride == 2 * kSize) {
    gather<T, 2>(to, from, count);
  } else {
    move_each<T>(to, kSize, from, from_stride, count);
  }
}

/// An item of `Piece` to twice as many bytes is its first and its last piece, which may overlap.
template <size_t Piece>
HWY_INLINE void move_ends(std::byte* to, int64_t to_stride, const std::byte* from,
                          int64_t from_stride, int64_t count, int64_t size) {
  const int64_t last = size - int64_t{Piece};
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(to + i * to_stride, from + i * from_stride, Piece);
    std::memcpy(to + i * to_stride + last, from + i * from_stride + last, Piece);
  }
}

void move_any(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
              int64_t count, int64_t size) {
  if (to_stride == size && from_stride == size) {
    std::memcpy(to, from, static_cast<size_t>(count * size));
  } else if (size < 2 || size > 128) {
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(to + i * to_stride, from + i * from_stride, static_cast<size_t>(size));
    }
  } else if (size > 64) {
    move_ends<64>(to, to_stride, from, from_stride, count, size);
  } else if (size > 32) {
    move_ends<32>(to, to_stride, from, from_stride, count, size);
  } else if (size > 16) {
    move_ends<16>(to, to_stride, from, from_stride, count, size);
  } else if (size > 8) {
    move_ends<8>(to, to_stride, from, from_stride, count, size);
  } else if (size > 4) {
    move_ends<4>(to, to_stride, from, from_stride, count, size);
  } else {
    move_ends<2>(to, to_stride, from, from_stride, count, size);
  }
}

template <class T>
HWY_NOINLINE void transpose_plainly(std::byte* to, int64_t to_stride, const std::byte* from,
                                    int64_t from_stride, int64_t to_rows, int64_t from_rows) {
  constexpr int64_t kSize = sizeof(T);
  for (int64_t i = 0; i < to_rows; ++i) {
    move_each<T>(to + i * to_stride, kSize, from + i * kSize, from_stride, from_rows);
  }
}

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || \
    (HWY_ARCH_ARM_A64 && HWY_MAX_BYTES == 16 && HWY_TARGET < HWY_EMU128)

/// Transposes squares of 16 bytes a side. A 256-bit vector holds a row of each of two squares,
/// since shuffles are quickest within its halves.
template <class T>
void transpose(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
               int64_t to_rows, int64_t from_rows) {
  constexpr int64_t kSize = sizeof(T);
  constexpr int64_t kSide = 16 / kSize;
  constexpr int64_t kSquares = HWY_MAX_BYTES > 16 ? 2 : 1;
  constexpr int64_t kLanes = kSide * kSquares;
  constexpr int64_t kRowsAhead = 32;
  constexpr int kRounds = std::countr_zero(uint64_t{kSide});
  const hn::FixedTag<T, kLanes> d;
  const hn::FixedTag<T, kSide> square;

  if (to_rows < kSide || from_rows < kLanes) {
    return transpose_plainly<T>(to, to_stride, from, from_stride, to_rows, from_rows);
  }
  // The last square of each side overlaps the one before it.
  for (int64_t next_j = 0; next_j < from_rows; next_j += kLanes) {
    const int64_t j = std::min(next_j, from_rows - kLanes);
    for (int64_t next_i = 0; next_i < to_rows; next_i += kSide) {
      const int64_t i = std::min(next_i, to_rows - kSide);
      const std::byte* source = from + j * from_stride + i * kSize;
      // The processor does not foresee rows that are read in such short pieces.
      const uintptr_t ahead = reinterpret_cast<uintptr_t>(source) + kRowsAhead * from_stride;
      for (int64_t k = 0; k < kLanes && next_i * kSize % 64 == 0; ++k) {
        __builtin_prefetch(reinterpret_cast<const void*>(ahead + k * from_stride), 0, 2);
      }
      hn::Vec<decltype(d)> rows[kSide];
#pragma GCC unroll 16
      for (int64_t k = 0; k < kSide; ++k) {
        const auto low = hn::LoadU(square, reinterpret_cast<const T*>(source + k * from_stride));
        if constexpr (kSquares == 2) {
          const std::byte* high = source + (k + kSide) * from_stride;
          rows[k] = hn::Combine(d, hn::LoadU(square, reinterpret_cast<const T*>(high)), low);
        } else {
          rows[k] = low;
        }
      }
#pragma GCC unroll 4
      for (int round = 0; round < kRounds; ++round) {
        hn::Vec<decltype(d)> mixed[kSide];
#pragma GCC unroll 8
        for (int64_t k = 0; k < kSide / 2; ++k) {
          mixed[2 * k] = hn::InterleaveLower(d, rows[k], rows[k + kSide / 2]);
          mixed[2 * k + 1] = hn::InterleaveUpper(d, rows[k], rows[k + kSide / 2]);
        }
#pragma GCC unroll 16
        for (int64_t k = 0; k < kSide; ++k) rows[k] = mixed[k];
      }
#pragma GCC unroll 16
      for (int64_t k = 0; k < kSide; ++k) {
        hn::StoreU(rows[k], d, reinterpret_cast<T*>(to + (i + k) * to_stride + j * kSize));
      }
    }
  }
}

#else

template <class T>
constexpr Transpose transpose = transpose_plainly<T>;

#endif

/// Only whole cache lines are streamed: part of one would cost a read and a write of memory.
void stream(std::byte* to, const std::byte* from, int64_t size) {
  int64_t done = 0;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  constexpr int64_t kLine = 64;
  const hn::ScalableTag<uint32_t> d;
  const auto head = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(to) % kLine);
  if (size - head >= kLine) {
    if (head != 0) std::memcpy(to, from, static_cast<size_t>(head));
    for (done = head; done + kLine <= size; done += kLine) {
      for (int64_t i = done; i < done + kLine; i += HWY_MAX_BYTES) {
        hn::Stream(hn::LoadU(d, reinterpret_cast<const uint32_t*>(from + i)), d,
                   reinterpret_cast<uint32_t*>(to + i));
      }
    }
  }
#endif
  if (done < size) std::memcpy(to + done, from + done, static_cast<size_t>(size - done));
}

void finish_streaming() { hwy::FlushStream(); }

int64_t count_ones(const std::byte* bytes, int64_t size) {
  int64_t ones = 0;
#pragma GCC unroll 4
  for (int64_t i = 0; i < size / 8; ++i) ones += __builtin_popcountll(load<uint64_t>(bytes, i));
  for (int64_t i = size / 8 * 8; i < size; ++i) ones += __builtin_popcount(load<uint8_t>(bytes, i));
  return ones;
}

constexpr MoveLoops kMoveLoops = {
    .move = {move<uint8_t>, move<uint16_t>, move<uint32_t>, move<uint64_t>, move<Pair>},
    .move_any = move_any,
    .transpose = {transpose<uint8_t>, transpose<uint16_t>, transpose<uint32_t>, transpose<uint64_t>,
                  transpose_plainly<Pair>},
    .stream = stream,
    .finish_streaming = finish_streaming,
    .count_ones = count_ones,
};

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina {
constinit const PerTarget<const MoveLoops> kMoveTargets = LAMINA_PER_TARGET(kMoveLoops);
}  // namespace lamina
#endif
