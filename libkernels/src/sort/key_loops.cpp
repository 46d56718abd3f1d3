#include "sort/key_loops.hpp"

#include <bit>
#include <utility>

#include "lamina/support/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sort/key_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sort/network-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class K>
KeyBounds<K> bounds(const K* keys, int64_t count) {
  using U = std::make_unsigned_t<K>;
  // Not every target compares unsigned numbers, so those are held with their top bit flipped.
  K least = kGreatestKey<K>;
  K greatest = kLeastKey<K>;
  K least_flipped = least;
  K greatest_flipped = greatest;
  for (int64_t i = 0; i < count; ++i) {
    const K key = keys[i];
    const K flipped = key ^ kLeastKey<K>;
    least = key < least ? key : least;
    greatest = key > greatest ? key : greatest;
    least_flipped = flipped < least_flipped ? flipped : least_flipped;
    greatest_flipped = flipped > greatest_flipped ? flipped : greatest_flipped;
  }
  return {least, greatest, static_cast<U>(least_flipped ^ kLeastKey<K>),
          static_cast<U>(greatest_flipped ^ kLeastKey<K>)};
}

template <class K>
uint32_t encode_floats(K* keys, int64_t count, K flip) {
  using Float = std::conditional_t<sizeof(K) == 8, double, float>;
  constexpr K kInfinity = std::bit_cast<K>(std::numeric_limits<Float>::infinity());
  K nans = 0;
  K zeros = 0;
  for (int64_t i = 0; i < count; ++i) {
    const K bits = keys[i];
    const K magnitude = bits & kGreatestKey<K>;
    const K nan = -static_cast<K>(magnitude > kInfinity);
    const K sign = -static_cast<K>(bits < 0);
    nans |= nan;
    zeros |= -static_cast<K>(bits == kLeastKey<K>);
    keys[i] = (nan & kGreatestKey<K>) | (~nan & (((magnitude ^ sign) - sign) ^ flip));
  }
  return (nans != 0 ? kSawNan : 0U) | (zeros != 0 ? kSawNegativeZero : 0U);
}

template <class K>
void decode_floats(K* keys, int64_t count, K flip) {
  using U = std::make_unsigned_t<K>;
  for (int64_t i = 0; i < count; ++i) {
    const K key = keys[i] ^ flip;
    keys[i] = key < 0 ? static_cast<K>(static_cast<U>(kLeastKey<K>) - static_cast<U>(key)) : key;
  }
}

template <class K>
void flip_keys(K* keys, int64_t count, K flip) {
  for (int64_t i = 0; i < count; ++i) keys[i] ^= flip;
}

template <class K>
void replace(K* keys, int64_t count, K from, K to) {
  for (int64_t i = 0; i < count; ++i) keys[i] = keys[i] == from ? to : keys[i];
}

template <class K>
void find_bins(Binning<K> binning, const K* keys, int64_t count, uint32_t* HWY_RESTRICT bins) {
  for (int64_t i = 0; i < count; ++i) bins[i] = static_cast<uint32_t>(binning(keys[i]));
}

/// Batcher's merge exchange, which serves any length. The rows are interleaved, and aligned to 64.
template <class K>
void network(K* rows, int64_t length) {
  constexpr int64_t kRows = kNetworkRows<K>;
  const hn::CappedTag<K, kRows> d;
  const auto top = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(length)) / 2);
  for (int64_t p = top; p > 0; p /= 2) {
    for (int64_t q = top, r = 0, distance = p;; distance = q - p, q /= 2, r = p) {
      // Each i with (i & p) == r meets i + distance.
      for (int64_t i = r; i + distance < length; ++i, i += (i & p) ^ r) {
        K* const low = rows + i * kRows;
        K* const high = low + distance * kRows;
        for (size_t lane = 0; lane < kRows; lane += hn::Lanes(d)) {
          const auto x = hn::Load(d, low + lane);
          const auto y = hn::Load(d, high + lane);
          const auto lesser = hn::Min(x, y);
          hn::Store(lesser, d, low + lane);
          hn::Store(hn::Xor(hn::Xor(x, y), lesser), d, high + lane);
        }
      }
      if (q == p) break;
    }
  }
}

/// The side of the squares in which rows are interleaved.
template <class K>
constexpr int64_t kSide = std::min<int64_t>(4, kVectorBytes / sizeof(K));

/// Transposes the square whose rows begin at `from(i)` into that whose rows begin at `to(i)`.
template <class K>
HWY_INLINE void transpose_square(const auto& to, const auto& from) {
  using V = Vector<K, kSide<K> * sizeof(K)>;
  constexpr auto kLanes = std::make_index_sequence<kSide<K>>();
  V rows[kSide<K>];
  for (int64_t i = 0; i < kSide<K>; ++i) rows[i] = load<V>(from(i));
  for (int64_t i = 0; i < kSide<K>; i += 2) exchange_lanes<1>(rows[i], rows[i + 1], kLanes);
  if constexpr (kSide<K> == 4) {
    for (int64_t i = 0; i < 2; ++i) exchange_lanes<2>(rows[i], rows[i + 2], kLanes);
  }
  for (int64_t i = 0; i < kSide<K>; ++i) {
    const V row = rows[i];
    store(to(i), row);
  }
}

template <class K>
void sort_batch(const ShortRow<K>* given, int64_t count) {
  constexpr int64_t kRows = kNetworkRows<K>;
  alignas(64) K lanes[kLongestBatched * kRows];
  ShortRow<K> rows[kRows];  // the last is repeated to fill the lanes
  int64_t shortest = kLongestBatched;
  int64_t longest = 0;
  for (int64_t r = 0; r < kRows; ++r) {
    rows[r] = given[std::min(r, count - 1)];
    shortest = std::min(shortest, rows[r].length);
    longest = std::max(longest, rows[r].length);
  }
  const int64_t squared = shortest / kSide<K> * kSide<K>;
  const int64_t used = (count + kSide<K> - 1) / kSide<K> * kSide<K>;
  if (used < kRows) std::fill(lanes, lanes + longest * kRows, K{0});
  for (int64_t r = 0; r < used; r += kSide<K>) {
    for (int64_t i = 0; i < squared; i += kSide<K>) {
      transpose_square<K>([&](int64_t j) { return lanes + (i + j) * kRows + r; },
                          [&](int64_t j) { return rows[r + j].from + i; });
    }
  }
  // Lengths are unpredictable, so the ends of rows are moved without branching on them.
  for (int64_t i = squared; i < longest; ++i) {
    for (int64_t r = 0; r < used; ++r) {
      const int64_t at = std::min(i, rows[r].length - 1);
      lanes[i * kRows + r] = kGreatestKey<K>;
      lanes[at * kRows + r] = rows[r].from[at];
    }
  }
  network(lanes, longest);
  for (int64_t r = 0; r < used; r += kSide<K>) {
    for (int64_t i = 0; i < squared; i += kSide<K>) {
      transpose_square<K>([&](int64_t j) { return rows[r + j].to + i; },
                          [&](int64_t j) { return lanes + (i + j) * kRows + r; });
    }
  }
  for (int64_t i = squared; i < longest; ++i) {
    for (int64_t r = 0; r < count; ++r) {
      const int64_t at = std::min(i, rows[r].length - 1);
      rows[r].to[at] = lanes[at * kRows + r];
    }
  }
}

template <class K>
constexpr KeyLoops<K> kLoops{bounds<K>,     encode_floats<K>, decode_floats<K>,
                             flip_keys<K>,  replace<K>,       find_bins<K>,
                             sort_batch<K>, Bitonic<K>::sort, Bitonic<K>::kLongest};

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina {

template <class K>
const KeyLoops<K>& key_loops() noexcept {
  static constexpr auto kTargets = LAMINA_PER_TARGET(kLoops<K>);
  return kTargets.current();
}

template const KeyLoops<int32_t>& key_loops() noexcept;
template const KeyLoops<int64_t>& key_loops() noexcept;

}  // namespace lamina
#endif
