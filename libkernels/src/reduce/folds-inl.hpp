// Makes the folds of an operation, once for each SIMD target. The operation is a struct with
// `kOperation`, `kIdentity<T>` and `of(x, y)`, which takes both numbers and the compiler's vectors.
#if defined(LAMINA_REDUCE_FOLDS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LAMINA_REDUCE_FOLDS_INL_HPP
#undef LAMINA_REDUCE_FOLDS_INL_HPP
#else
#define LAMINA_REDUCE_FOLDS_INL_HPP
#endif

#include <hwy/highway.h>

#include <array>
#include <cmath>
#include <utility>

#include "engine/tiles.hpp"
#include "engine/vectors-inl.hpp"
#include "ops/native.hpp"
#include "reduce/fold.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {

/// A row is folded in this many bytes of lanes on every target, so that all round alike.
inline constexpr int64_t kFoldBytes = 128;
/// Four such rounds are folded with each other first, so that few steps wait for the one before.
inline constexpr int64_t kBlockBytes = 4 * kFoldBytes;

/// From `kFoldBytes - n` on: n bytes of ones, and then zeros.
inline constexpr auto kLeadingOnes = [] {
  std::array<uint8_t, 2 * kFoldBytes> bytes{};
  for (int64_t i = 0; i < kFoldBytes; ++i) bytes[i] = 0xFF;
  return bytes;
}();

/// For each four bits, four words of ones or zeros.
template <class Word>
alignas(64) inline constexpr auto kLaneMasks = [] {
  std::array<std::array<Word, 4>, 16> masks{};
  for (size_t i = 0; i < 4 * masks.size(); ++i) masks[i / 4][i % 4] = -Word(i / 4 >> i % 4 & 1);
  return masks;
}();

/// One stream of loads alone does not keep the memory busy. The address need not be valid.
HWY_INLINE void prefetch_after(const std::byte* from, int64_t bytes) {
  constexpr uintptr_t kAhead = 4096;
#pragma GCC unroll 8
  for (int64_t at = 0; at < bytes; at += 64) {
    __builtin_prefetch(
        reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(from) + kAhead + at), 0, 2);
  }
}

/// The same for data beyond the caches, which come faster from several places at once. While a
/// stretch is read in order, the eight parts of the next are asked for in turns.
HWY_INLINE void prefetch_far(const std::byte* from, int64_t bytes) {
  constexpr uintptr_t kStretch = 1 << 16;
  constexpr uintptr_t kParts = kBlockBytes / 64;
  const auto start = reinterpret_cast<uintptr_t>(from);
#pragma GCC unroll 8
  for (uintptr_t at = 0; at < static_cast<uintptr_t>(bytes); at += 64) {
    const uintptr_t place = bytes == kBlockBytes ? start : start + at;
    const uintptr_t part = (bytes == kBlockBytes ? at : place) / 64 % kParts;
    const uintptr_t next = place / kStretch * kStretch + kStretch;
    __builtin_prefetch(reinterpret_cast<const void*>(next + part * (kStretch / kParts) +
                                                     place % kStretch / kParts),
                       0, 2);
  }
}

/// A place in `Count` dense tiles, of whose numbers `Formula::of` makes those that are folded.
template <size_t Count, class Formula>
struct Cursor {
  template <size_t Bytes>
  using Room = std::byte[Count][Bytes];
  using Strides = std::array<int64_t, Count>;

  template <class V>
  HWY_INLINE V read(int64_t at) const {
    return Formula::of(load<V>(tiles[0] + at), load<V>(tiles[Count - 1] + at));
  }
  HWY_INLINE void advance(int64_t bytes) {
    for (const std::byte*& tile : tiles) tile += bytes;
  }
  HWY_INLINE void advance(const Strides& strides) {
    for (size_t i = 0; i < Count; ++i) tiles[i] += strides[i];
  }
  HWY_INLINE void prefetch(int64_t bytes, bool far) const {
    for (const std::byte* tile : tiles)
      far ? prefetch_far(tile, bytes) : prefetch_after(tile, bytes);
  }
  /// Goes on in a copy of the next `bytes`, which zeros follow.
  template <size_t Bytes>
  HWY_INLINE void move_into(std::byte (&room)[Count][Bytes], int64_t bytes) {
    std::memset(room, 0, sizeof room);
    for (size_t i = 0; i < Count; ++i) {
      if (bytes > 0) std::memcpy(room[i], tiles[i], bytes);
      tiles[i] = room[i];
    }
  }

  const std::byte* tiles[Count];
};

struct AsItIs {
  template <class V>
  static HWY_INLINE V of(V x, V /*same*/) {
    return x;
  }
};
using PlainCursor = Cursor<1, AsItIs>;

struct Sum {
  static constexpr auto kOperation = backend::Fold::kSum;
  template <class T>
  static constexpr T kIdentity = 0;
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    return x + y;
  }
};

/// An element has `Parts` numbers of type T, which fold apart.
template <class Operation, class T, int64_t Parts>
class Folder {
 public:
  static constexpr Fold fold() {
    Fold result{Operation::kOperation, kSize, kIdentities, rows, columns};
    if constexpr (Parts == 1 && kSize >= 4) result.whole_tile = whole_tile;
    return result;
  }

  /// What `rows` makes of rows of one length, each `strides` after the one before.
  template <class From>
  static HWY_INLINE void equal_rows(std::byte* results, From from, typename From::Strides strides,
                                    int64_t length, int64_t count, bool far) {
    const int64_t bytes = length * kSize;
    constexpr int kCount = kFoldBytes / kWidth;
    // The usual lengths of points and features get loops without branches.
    if (bytes == 64) return each_equal_row<64 / kWidth, 1>(results, from, strides, 64, count, far);
    if (bytes == 128) return each_equal_row<kCount, 1>(results, from, strides, 128, count, far);
    if (bytes == 256) return each_equal_row<kCount, 2>(results, from, strides, 256, count, far);
    if (bytes <= kWidth) return each_equal_row<1>(results, from, strides, bytes, count, far);
    each_equal_row<kCount>(results, from, strides, bytes, count, far);
  }

 private:
  template <class, class, int64_t>
  friend class Folder;
  using V = Vector<T>;
  using Bytes = Vector<uint64_t>;
  static constexpr int64_t kSize = Parts * sizeof(T);
  static constexpr int64_t kWidth = kVectorBytes;
  static constexpr T kIdentity = Operation::template kIdentity<T>;
  static constexpr T kIdentities[2] = {kIdentity, kIdentity};
  static constexpr bool kMindsNan =
      std::is_floating_point_v<T> && requires(T x) { Operation::of_ordered(x, x); };

  /// The bytes of x where `keep` has ones, and elsewhere those of y.
  static HWY_INLINE V chosen(Bytes keep, V x, V y) {
    const Bytes kept = (load<Bytes>(&x) & keep) | (load<Bytes>(&y) & ~keep);
    return load<V>(&kept);
  }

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

  template <int Count>
  static HWY_INLINE V as_one(V (&lanes)[Count]) {
#pragma GCC unroll 3
    for (int half = Count / 2; half > 0; half /= 2) {
      for (int i = 0; i < half; ++i) lanes[i] = Operation::of(lanes[i], lanes[i + half]);
    }
    return lanes[0];
  }

  /// `vector(at)` gives the elements that lie so many bytes into the block.
  static HWY_INLINE void block(V* lanes, const auto& vector) {
#pragma GCC unroll 8
    for (int64_t at = 0; at < kFoldBytes; at += kWidth) {
      const V first = Operation::of(vector(at), vector(at + kFoldBytes));
      const V second = Operation::of(vector(at + 2 * kFoldBytes), vector(at + 3 * kFoldBytes));
      lanes[at / kWidth] = Operation::of(lanes[at / kWidth], Operation::of(first, second));
    }
  }

  /// What `block` makes of so many bytes of whole blocks, if they hold no NaN. Their sum tells
  /// that, and takes other units of the processor than the comparisons do.
  template <class From>
  static HWY_INLINE bool ordered_blocks(V* lanes, From from, int64_t bytes) {
    constexpr int64_t kCount = kFoldBytes / kWidth;
    V extremes[kCount];
    V sums[2] = {};
    for (V& extreme : extremes) extreme = splat(kIdentity);
    for (; bytes > 0; bytes -= kBlockBytes, from.advance(kBlockBytes)) {
      from.prefetch(kBlockBytes, false);
#pragma GCC unroll 8
      for (int64_t i = 0; i < kCount; ++i) {
        const auto vector = [&](int64_t round) HWY_ATTR {
          return from.template read<V>(i * kWidth + round * kFoldBytes);
        };
        const V first = Operation::of_ordered(vector(0), vector(1));
        const V second = Operation::of_ordered(vector(2), vector(3));
        extremes[i] = Operation::of_ordered(extremes[i], Operation::of_ordered(first, second));
        sums[i % 2] += (vector(0) + vector(1)) + (vector(2) + vector(3));
      }
    }
    T sum;
    Folder<Sum, T, 1>::template finish<kVectorBytes>(reinterpret_cast<std::byte*>(&sum),
                                                     sums[0] + sums[1]);
    if (std::isnan(sum)) return false;
    for (int64_t i = 0; i < kCount; ++i) lanes[i] = extremes[i];
    return true;
  }

  static void whole_tile(std::byte* result, const std::byte* tile, const void* mask, bool far) {
    using Word = hwy::MakeUnsigned<T>;
    const V identities = splat(kIdentity);
    V lanes[kFoldBytes / kWidth];
    for (V& vector : lanes) vector = identities;
    constexpr int64_t kLanes = kWidth / kSize;
    Vector<Word> lane_bits{};
    Vector<Word> below_last{};
    for (int64_t i = 0; i < kLanes; ++i) {
      lane_bits[i] = Word{1} << i;
      below_last[i] = kLanes - 1 - i;
    }
    const auto* bits = static_cast<const std::byte*>(mask);
    const std::byte* const end = tile + kTile * kSize;
    for (; mask == nullptr && tile < end; tile += kBlockBytes) {
      if (far) prefetch_far(tile, kBlockBytes);
      block(lanes, [&](int64_t at) HWY_ATTR { return load<V>(tile + at); });
    }
    for (; tile < end; tile += kBlockBytes) {
      // The masks' work leaves room for few loads in flight.
      PlainCursor{tile}.prefetch(kBlockBytes, far);
      block(lanes, [&](int64_t at) HWY_ATTR {
        const int64_t bit = at / kSize;
        const auto word = load<Word>(bits + bit / (8 * kSize) * kSize);
        if constexpr (kWidth == 32) {  // a blend reads the sign bits, so a shift is all it needs
          const auto signs = splat(word) << below_last << (8 * kSize - kLanes - bit % (8 * kSize));
          return load<Vector<hwy::MakeSigned<T>>>(&signs) < 0 ? load<V>(tile + at) : identities;
        } else if constexpr (kWidth == 16) {  // the scalar units are idle, and can look the mask up
          const size_t which = word >> bit % (8 * kSize) & ((1 << kLanes) - 1);
          return chosen(load<Bytes>(&kLaneMasks<Word>[which]), load<V>(tile + at), identities);
        } else {
          const auto is_missing = (splat(word) & (lane_bits << bit % (8 * kSize))) == 0;
          return is_missing ? identities : load<V>(tile + at);
        }
      });
      bits += kBlockBytes / kSize / 8;
    }
    finish<kVectorBytes>(result, as_one(lanes));
  }

  /// Folds a row of `bytes` into one vector, with `Count` vectors of lanes, which a row needs all
  /// of unless it is that short. It reads whole vectors past the row, where `spare` bytes follow,
  /// since that costs less than a branch on the length, unless all rows are `Equal`.
  template <int Count, bool Equal = false, class From>
  static HWY_INLINE V row(From from, int64_t bytes, int64_t spare, bool far = false) {
    constexpr int64_t kRound = Count * kWidth;
    const auto vector = [&from](int64_t at) HWY_ATTR { return from.template read<V>(at); };
    const auto prefetch = [&](int64_t size) HWY_ATTR __attribute__((always_inline)) {
      if (far || !Equal) from.prefetch(size, far);
    };
    const V identities = splat(kIdentity);
    V lanes[Count];
    for (V& lane : lanes) lane = identities;
    if constexpr (kRound == kFoldBytes && kMindsNan) {
      const int64_t whole = bytes / kBlockBytes * kBlockBytes;
      if (whole > 0 && ordered_blocks(lanes, from, whole)) {
        from.advance(whole);
        bytes -= whole;
      }
    }
    if constexpr (kRound == kFoldBytes) {
      for (; bytes >= kBlockBytes; bytes -= kBlockBytes, from.advance(kBlockBytes)) {
        prefetch(kBlockBytes);
        block(lanes, vector);
      }
    }
    for (; (kRound == kFoldBytes || Equal) && bytes >= kRound;
         bytes -= kRound, from.advance(kRound)) {
      prefetch(kRound);
      for (int i = 0; i < Count; ++i) lanes[i] = Operation::of(lanes[i], vector(i * kWidth));
    }
    if (Equal && bytes == 0) return as_one(lanes);
    prefetch(kRound);
    typename From::template Room<kRound> padded;
    if (HWY_UNLIKELY(bytes + spare < kRound)) from.move_into(padded, bytes);
    for (int i = 0; i < Count; ++i) {
      const auto keep = load<Bytes>(&kLeadingOnes[kFoldBytes - bytes + i * kWidth]);
      lanes[i] = Operation::of(lanes[i], chosen(keep, vector(i * kWidth), identities));
    }
    return as_one(lanes);
  }

  /// The same for a row of just so many rounds, but for the identity, which is left to the caller.
  template <int Count, int Rounds, class From>
  static HWY_INLINE V exact_row(const From& from, bool far) {
    if (far) from.prefetch(Rounds * Count * kWidth, true);
    V lanes[Count];
    for (int i = 0; i < Count; ++i) {
      lanes[i] = from.template read<V>(i * kWidth);
      for (int round = 1; round < Rounds; ++round) {
        lanes[i] = Operation::of(lanes[i], from.template read<V>((round * Count + i) * kWidth));
      }
    }
    return as_one(lanes);
  }

  /// Of two vectors that have `Each` lanes for a row, one that has half as many for each.
  template <size_t Each, size_t... Lane>
  static HWY_INLINE V halved(V first, V second, std::index_sequence<Lane...> /*lanes*/) {
    constexpr size_t kHalf = Each / 2;
    return Operation::of(
        __builtin_shufflevector(first, second, (Lane + Lane / kHalf * kHalf)...),
        __builtin_shufflevector(first, second, (Lane + Lane / kHalf * kHalf + kHalf)...));
  }

  /// What `finish` does, to `Rows` vectors at once.
  template <size_t Rows>
  static HWY_INLINE V finish_together(const V* vectors) {
    constexpr size_t kLanes = kWidth / kSize;
    if constexpr (Rows == 1) {
      return vectors[0];
    } else {
      return halved<2 * kLanes / Rows>(finish_together<Rows / 2>(vectors),
                                       finish_together<Rows / 2>(vectors + Rows / 2),
                                       std::make_index_sequence<kLanes>());
    }
  }

  /// `Rounds` is 0 unless the rows have just so many.
  template <int Count, int Rounds = 0, class From>
  static HWY_INLINE void each_equal_row(std::byte* results, From from,
                                        typename From::Strides strides, int64_t bytes,
                                        int64_t count, bool far) {
    constexpr int64_t kLanes = kWidth / kSize;
    // What lies between rows may not be readable.
    const int64_t packed = strides.front() == bytes && strides.back() == bytes ? bytes : 0;
    const auto next_row = [&]() HWY_ATTR __attribute__((always_inline)) {
      --count;
      const V lanes = Rounds > 0 ? exact_row<Count, Rounds>(from, far)
                                 : row<Count, true>(from, bytes, count * packed, far);
      if (count > 0) from.advance(strides);
      return lanes;
    };
    const auto complete = [](V lanes) HWY_ATTR {
      return Rounds > 0 ? Operation::of(splat(kIdentity), lanes) : lanes;
    };
    for (int64_t groups = count / kLanes; groups > 0; --groups, results += kWidth) {
      V vectors[kLanes];
#pragma GCC unroll 1
      for (V& vector : vectors) vector = next_row();
      store(results, complete(finish_together<kLanes>(vectors)));
    }
    for (int64_t rest = count; rest > 0; --rest, results += kSize) {
      finish<kVectorBytes>(results, complete(next_row()));
    }
  }

  template <int Count>
  static HWY_INLINE void each_row(std::byte* results, const std::byte* tile, const int64_t* offsets,
                                  int64_t count) {
    int64_t spare = (offsets[count] - offsets[0]) * kSize;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t bytes = (offsets[i + 1] - offsets[i]) * kSize;
      spare -= bytes;
      finish<kVectorBytes>(results + i * kSize, row<Count>(PlainCursor{tile}, bytes, spare));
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
