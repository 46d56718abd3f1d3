#include "engine/tiles.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

#include "lamina/support/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/tiles.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "engine/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;  // NOLINT(misc-unused-alias-decls): used for each target

struct Wide {
  uint64_t halves[2];
};

/// Calls `Loop<Word>::run` with the word of this size. False if there is none.
template <template <class> class Loop, class... Arguments>
HWY_INLINE bool by_size(int64_t size, Arguments&&... arguments) {
  switch (size) {
    case 1: Loop<uint8_t>::run(arguments...); return true;
    case 2: Loop<uint16_t>::run(arguments...); return true;
    case 4: Loop<uint32_t>::run(arguments...); return true;
    case 8: Loop<uint64_t>::run(arguments...); return true;
    case 16: Loop<Wide>::run(arguments...); return true;
    default: return false;
  }
}

template <class Word>
HWY_INLINE auto vector_of(Word word) {
  if constexpr (std::is_integral_v<Word>) {
    return splat(word);
  } else {
    return word;
  }
}

/// A constant step lets the compiler use vector loads and shuffles.
template <class Word, int64_t Step>
void gather_by_step(std::byte* HWY_RESTRICT tile, const std::byte* HWY_RESTRICT from,
                    int64_t /*stride*/, int64_t count) {
  constexpr int64_t kSize = sizeof(Word);
  for (int64_t i = 0; i < count; ++i) store(tile + i * kSize, load<Word>(from + i * Step * kSize));
}

template <class Word, size_t... Lane>
HWY_INLINE Vector<Word, 16> gather_vector(const std::byte* from, int64_t stride,
                                          std::index_sequence<Lane...> /*lanes*/) {
  return Vector<Word, 16>{load<Word>(from + int64_t{Lane} * stride)...};
}

/// Stores are what limits it, so they are of several items.
template <class Word>
void gather_apart(std::byte* tile, const std::byte* from, int64_t stride, int64_t count) {
  constexpr int64_t kSize = sizeof(Word);
  int64_t i = 0;
  if constexpr (kSize == 4 || kSize == 8) {
    constexpr int64_t kLanes = 16 / kSize;
#pragma GCC unroll 4
    for (; i + kLanes <= count; i += kLanes) {
      store(tile + i * kSize,
            gather_vector<Word>(from + i * stride, stride, std::make_index_sequence<kLanes>()));
    }
  }
#pragma GCC unroll 8
  for (; i < count; ++i) store(tile + i * kSize, load<Word>(from + i * stride));
}

template <class Word>
struct FindGather {
  static HWY_INLINE void run(int64_t stride, Gather& found) {
    constexpr int64_t kSize = sizeof(Word);
    found = stride == 2 * kSize ? gather_by_step<Word, 2>
            : stride == -kSize  ? gather_by_step<Word, -1>
                                : gather_apart<Word>;
  }
};

Gather gather_for(int64_t size, int64_t stride) {
  Gather found = nullptr;
  by_size<FindGather>(size, stride, found);
  return found;
}

template <class Word>
struct Copy {
  static constexpr int64_t kSize = sizeof(Word);

  static HWY_INLINE void line(std::byte* to, int64_t to_stride, const std::byte* from,
                              int64_t from_stride, int64_t count) {
    if (to_stride == kSize && from_stride == 0) {
      const auto word = load<Word>(from);
      for (int64_t i = 0; i < count; ++i) store(to + i * kSize, word);
    } else if (to_stride == kSize && from_stride == kSize) {
      std::memcpy(to, from, count * kSize);
    } else if (to_stride == kSize) {
      gather_for(kSize, from_stride)(to, from, from_stride, count);
    } else {
#pragma GCC unroll 4
      for (int64_t i = 0; i < count; ++i) {
        store(to + i * to_stride, load<Word>(from + i * from_stride));
      }
    }
  }

  static void run(Grid to, Grid from, int64_t rows, int64_t columns) {
    if (columns < 12 && rows > columns) {  // a tile stays in the cache, so go the long way
      std::swap(rows, columns);
      std::swap(to.row_stride, to.column_stride);
      std::swap(from.row_stride, from.column_stride);
    }
    for (int64_t row = 0; row < rows; ++row) {
      line(to.data + row * to.row_stride, to.column_stride, from.data + row * from.row_stride,
           from.column_stride, columns);
    }
  }
};

void copy(int64_t size, const Grid& to, const Grid& from, int64_t rows, int64_t columns) {
  if (by_size<Copy>(size, to, from, rows, columns)) return;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      std::memcpy(to.data + row * to.row_stride + column * to.column_stride,
                  from.data + row * from.row_stride + column * from.column_stride, size);
    }
  }
}

void stream(std::byte* to, const std::byte* from, int64_t bytes) {
  int64_t done = std::min<int64_t>(bytes, -reinterpret_cast<uintptr_t>(to) % kCacheLine);
  if (done > 0) std::memcpy(to, from, done);
  for (; done + kCacheLine <= bytes; done += kCacheLine) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
    std::memcpy(to + done, from + done, kCacheLine);
#else
    const hn::ScalableTag<uint32_t> d;
    for (size_t i = 0; i < kCacheLine; i += 4 * hn::Lanes(d)) {
      const auto bits =
          hn::LoadU(hn::ScalableTag<uint8_t>(), reinterpret_cast<const uint8_t*>(from + done + i));
      hn::Stream(hn::BitCast(d, bits), d, reinterpret_cast<uint32_t*>(to + done + i));
    }
#endif
  }
  if (done < bytes) std::memcpy(to + done, from + done, bytes - done);
}

void fence() { hwy::FlushStream(); }

template <class Word>
struct Repeat {
  static void run(std::byte* tile, const std::byte* from, int64_t stride, const int64_t* offsets,
                  int64_t start, int64_t count, int64_t& last) {
    constexpr int64_t kSize = sizeof(Word);
    int64_t row = 0;
    for (int64_t done = 0;; ++row) {
      const int64_t end = std::min(offsets[row + 1] - start, count);
      const auto items = vector_of(load<Word>(from + row * stride));
      // Most lists take one round, so their lengths cost no mispredicted branch.
      do {
        for (size_t i = 0; i < kTileSlack; i += sizeof items) store(tile + done * kSize + i, items);
        done += kTileSlack / kSize;
      } while (done < end);
      if (end == count) break;
      done = end;
    }
    last = row;
  }
};

int64_t repeat(int64_t size, std::byte* tile, const std::byte* from, int64_t stride,
               const int64_t* offsets, int64_t start, int64_t count) {
  int64_t row = 0;
  if (by_size<Repeat>(size, tile, from, stride, offsets, start, count, row)) return row;
  for (int64_t i = 0; i < count; ++i) {
    while (offsets[row + 1] <= start + i) ++row;
    std::memcpy(tile + i * size, from + row * stride, size);
  }
  return row;
}

static_assert(std::endian::native == std::endian::little, "masks are read by words and by bytes");

void expand(uint8_t* tile, const uint64_t* mask, int64_t count) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(mask);
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (int64_t i = 0; i < count; i += 8) {
    const uint64_t apart = (bytes[i / 8] * kOnes) & 0x8040201008040201;
    store(tile + i, ((apart + 0x7F * kOnes) >> 7) & kOnes);
  }
#else
  const hn::ScalableTag<uint8_t> d;
  for (size_t i = 0; i < static_cast<size_t>(count); i += hn::Lanes(d)) {
    hn::StoreU(hn::IfThenElseZero(hn::LoadMaskBits(d, bytes + i / 8), hn::Set(d, 1)), d, tile + i);
  }
#endif
}

void pack(uint64_t* mask, const uint8_t* tile, int64_t count) {
  auto* bytes = reinterpret_cast<uint8_t*>(mask);
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  for (int64_t i = 0; i < count; i += 8) {
    bytes[i / 8] = ((load<uint64_t>(tile + i) & 0x0101010101010101) * 0x0102040810204080) >> 56;
  }
#else
  const hn::ScalableTag<uint8_t> d;
  for (size_t i = 0; i < static_cast<size_t>(count); i += hn::Lanes(d)) {
    hn::StoreMaskBits(d, hn::Eq(hn::LoadU(d, tile + i), hn::Set(d, 1)), bytes + i / 8);
  }
#endif
}

template <class Word>
struct FillMissing {
  static void run(std::byte* to, const std::byte* from, const uint64_t* mask, const void* filler,
                  int64_t count, int64_t& done) {
    if constexpr (std::is_integral_v<Word> && sizeof(Word) >= 4) {
      // Each lane tests its own bit of the mask, 32 bits at a time.
      constexpr int64_t kLanes = kVectorBytes / sizeof(Word);
      const Vector<Word> fillers = splat(load<Word>(filler));
      Vector<Word> lane_bits{};
      for (int64_t i = 0; i < kLanes; ++i) lane_bits[i] = Word{1} << i;
      const int64_t whole = count / 32 * 32;
      for (int64_t first = 0; first < whole; first += 32) {
        Vector<Word> bits = splat(static_cast<Word>(mask[first / 64] >> (first & 32)));
        for (int64_t i = 0; i < 32; i += kLanes, bits >>= kLanes) {
          const int64_t at = (first + i) * static_cast<int64_t>(sizeof(Word));
          store(to + at, (bits & lane_bits) == 0 ? fillers : load<Vector<Word>>(from + at));
        }
      }
      done = whole;
    } else {
      uint8_t present[kTile + kTileSlack];
      expand(present, mask, count);
      const auto spare = load<Word>(filler);
      for (int64_t i = 0; i < count; ++i) {
        const auto word = load<Word>(from + i * sizeof(Word));
        store(to + i * sizeof(Word), present[i] != 0 ? word : spare);
      }
      done = count;
    }
  }
};

void fill_missing(int64_t size, std::byte* to, const std::byte* from, const uint64_t* mask,
                  const void* filler, int64_t count) {
  int64_t i = 0;
  by_size<FillMissing>(size, to, from, mask, filler, count, i);
  for (; i < count; ++i) {
    std::memmove(to + i * size, is_set(mask, i) ? from + i * size : filler, size);
  }
}

}  // namespace

constexpr TileLoops kTileLoops{gather_for, copy, stream, fence, repeat, expand, pack, fill_missing};

}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
const lamina::TileLoops& lamina::tile_loops() noexcept {
  static constexpr auto kTargets = LAMINA_PER_TARGET(kTileLoops);
  return kTargets.current();
}
#endif
