// The vectorised loops over keys, which are int32_t or int64_t.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace lamina {

template <class K>
inline constexpr K kLeastKey = std::numeric_limits<K>::min();
template <class K>
inline constexpr K kGreatestKey = std::numeric_limits<K>::max();

/// The extremes of some keys. As unsigned numbers they are the keys on either side of zero.
template <class K>
struct KeyBounds {
  using U = std::make_unsigned_t<K>;

  K least = kGreatestKey<K>;
  K greatest = kLeastKey<K>;
  U least_unsigned = ~U{0};
  U greatest_unsigned = 0;

  void merge(const KeyBounds& other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
    least_unsigned = std::min(least_unsigned, other.least_unsigned);
    greatest_unsigned = std::max(greatest_unsigned, other.greatest_unsigned);
  }
  U range() const { return static_cast<U>(greatest) - static_cast<U>(least); }
};

/// What keys of floats cannot tell apart.
enum : uint32_t { kSawNan = 1, kSawNegativeZero = 2 };

/// How many rows a sorting network takes at once: a cache line's worth.
template <class K>
inline constexpr int64_t kNetworkRows = 64 / sizeof(K);

template <class K>
struct KeyLoops {
  KeyBounds<K> (*bounds)(const K* keys, int64_t count);
  /// Turns the bits of floats into keys that order as they do, each then xor-ed with `flip`. Both
  /// zeros get one key, and every NaN the greatest. Returns the kSaw bits.
  uint32_t (*encode_floats)(K* keys, int64_t count, K flip);
  void (*decode_floats)(K* keys, int64_t count, K flip);
  void (*flip)(K* keys, int64_t count, K flip);
  void (*replace)(K* keys, int64_t count, K from, K to);
  /// Sorts kNetworkRows rows that are interleaved in memory aligned to 64.
  void (*network)(K* rows, int64_t length);
};

/// Those of the SIMD target in use.
template <class K>
const KeyLoops<K>& key_loops() noexcept;

}  // namespace lamina
