// Makes the folds of an operation, once for each SIMD target. The operation is a struct with
// `kIdentity<T>` and `of(x, y)`, which takes both numbers and the compiler's vectors.
#if defined(LAMINA_REDUCE_FOLDS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LAMINA_REDUCE_FOLDS_INL_HPP
#undef LAMINA_REDUCE_FOLDS_INL_HPP
#else
#define LAMINA_REDUCE_FOLDS_INL_HPP
#endif

#include <hwy/highway.h>

#include "engine/vectors-inl.hpp"
#include "ops/native.hpp"
#include "reduce/fold.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {

/// A row is folded in this many bytes of lanes on every target, so that all round alike.
inline constexpr int64_t kFoldBytes = 128;

/// From `kFoldBytes - n` on: n bytes of ones, and then zeros.
inline constexpr auto kLeadingOnes = [] {
  std::array<uint8_t, 2 * kFoldBytes> bytes{};
  for (int64_t i = 0; i < kFoldBytes; ++i) bytes[i] = 0xFF;
  return bytes;
}();

/// One stream of loads alone does not keep the memory busy. The address need not be valid.
HWY_INLINE void prefetch_after(const std::byte* from, int64_t bytes) {
  constexpr uintptr_t kAhead = 4096;
  for (int64_t at = 0; at < bytes; at += 64) {
    __builtin_prefetch(
        reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(from) + kAhead + at), 0, 2);
  }
}

/// An element has `Parts` numbers of type T, which fold apart.
template <class Operation, class T, int64_t Parts>
class Folder {
 public:
  static constexpr Fold fold() { return {kSize, kIdentities, rows, columns}; }

 private:
  using V = Vector<T>;
  using Bytes = Vector<uint64_t>;
  static constexpr int64_t kSize = Parts * sizeof(T);
  static constexpr int64_t kWidth = kVectorBytes;
  static constexpr T kIdentity = Operation::template kIdentity<T>;
  static constexpr T kIdentities[2] = {kIdentity, kIdentity};

  template <size_t Size>
  static HWY_INLINE void finish(std::byte* result, Vector<T, Size> lanes) {
    if constexpr (Size > 16) {
      using Half = Vector<T, Size / 2>;
      const auto* bytes = reinterpret_cast<const std::byte*>(&lanes);
      finish<Size / 2>(result, Operation::of(load<Half>(bytes), load<Half>(bytes + Size / 2)));
    } else {
      T numbers[Size / sizeof(T)];
      store(numbers, lanes);
#pragma GCC unroll 4
      for (size_t half = Size / sizeof(T) / 2; half >= Parts; half /= 2) {
#pragma GCC unroll 8
        for (size_t i = 0; i < half; ++i) numbers[i] = Operation::of(numbers[i], numbers[i + half]);
      }
      std::memcpy(result, numbers, kSize);
    }
  }

  /// Folds a row of `bytes` with `Count` vectors of lanes, which a row needs all of unless it is
  /// that short. It reads whole vectors past the row, as far as `end` lets it, since that costs
  /// less than a branch on the length.
  template <int Count>
  static HWY_INLINE void row(std::byte* result, const std::byte* from, int64_t bytes,
                             const std::byte* end) {
    const V identities = splat(kIdentity);
    V lanes[Count];
    for (V& vector : lanes) vector = identities;
    if constexpr (Count * kWidth == kFoldBytes) {
      for (; bytes >= kFoldBytes; bytes -= kFoldBytes, from += kFoldBytes) {
        prefetch_after(from, kFoldBytes);
        for (int i = 0; i < Count; ++i)
          lanes[i] = Operation::of(lanes[i], load<V>(from + i * kWidth));
      }
    }
    prefetch_after(from, Count * kWidth);
    std::byte padded[Count * kWidth];
    if (HWY_UNLIKELY(end - from < Count * kWidth)) {
      std::memset(padded, 0, sizeof padded);
      if (bytes > 0) std::memcpy(padded, from, bytes);
      from = padded;
    }
    for (int i = 0; i < Count; ++i) {
      const auto keep = load<Bytes>(&kLeadingOnes[kFoldBytes - bytes + i * kWidth]);
      const Bytes kept =
          (load<Bytes>(from + i * kWidth) & keep) | (load<Bytes>(&identities) & ~keep);
      lanes[i] = Operation::of(lanes[i], load<V>(&kept));
    }
#pragma GCC unroll 3
    for (int half = Count / 2; half > 0; half /= 2) {
      for (int i = 0; i < half; ++i) lanes[i] = Operation::of(lanes[i], lanes[i + half]);
    }
    finish<kVectorBytes>(result, lanes[0]);
  }

  template <int Count>
  static HWY_INLINE void each_row(std::byte* results, const std::byte* tile, const int64_t* offsets,
                                  int64_t count) {
    const std::byte* const end = tile + (offsets[count] - offsets[0]) * kSize;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t bytes = (offsets[i + 1] - offsets[i]) * kSize;
      row<Count>(results + i * kSize, tile, bytes, end);
      tile += bytes;
    }
  }

  static void rows(std::byte* results, const std::byte* tile, const int64_t* offsets, int64_t count,
                   int64_t longest) {
    if (longest * kSize <= kWidth) return each_row<1>(results, tile, offsets, count);
    each_row<kFoldBytes / kWidth>(results, tile, offsets, count);
  }

  template <class Unit>
  static HWY_INLINE void column(std::byte* result, const std::byte* from, int64_t stride,
                                int64_t count) {
    auto partial = load<Unit>(result);
#pragma GCC unroll 1
    for (int64_t i = 0; i < count; ++i)
      partial = Operation::of(partial, load<Unit>(from + i * stride));
    store(result, partial);
  }

  static void columns(std::byte* results, const std::byte* tile, int64_t width, int64_t count) {
    const int64_t bytes = width * kSize;
    int64_t at = 0;
    if (count == 1) {
      for (; at + 64 <= bytes; at += 64) {
        prefetch_after(tile + at, 64);
        for (int64_t i = 0; i < 64; i += kWidth)
          column<V>(results + at + i, tile + at + i, bytes, 1);
      }
    }
    for (; at + kWidth <= bytes; at += kWidth) column<V>(results + at, tile + at, bytes, count);
    for (; at + 16 <= bytes; at += 16) column<Vector<T, 16>>(results + at, tile + at, bytes, count);
    for (; at < bytes; at += sizeof(T)) column<T>(results + at, tile + at, bytes, count);
  }
};

/// The folds for these types. A complex number's parts fold apart. With `Signless`, signed types
/// use the unsigned types' loops.
template <Tags Set, class Operation, bool Signless = false>
constexpr Folds folds() {
  Folds result{};
  for_each_tag<Set>([&]<Tag Which> {
    using T = Native<real_tag(Signless ? unsigned_tag(Which) : Which)>;
    constexpr int64_t kParts = is_complex(Which) ? 2 : 1;
    result[Which] = Folder<Operation, T, kParts>::fold();
  });
  return result;
}

}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
