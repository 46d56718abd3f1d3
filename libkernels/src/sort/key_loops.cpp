#include "sort/key_loops.hpp"

#include <bit>

#include "lamina/support/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sort/key_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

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

/// Batcher's merge exchange, which serves any length.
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

template <class K>
constexpr KeyLoops<K> kLoops{bounds<K>,    encode_floats<K>, decode_floats<K>,
                             flip_keys<K>, replace<K>,       network<K>};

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
