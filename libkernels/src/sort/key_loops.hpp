// The vectorised loops over keys, which are int32_t or int64_t.
#pragma once

#include <algorithm>
#include <bit>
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

inline int width_of(uint64_t number) { return static_cast<int>(std::bit_width(number)); }

/// Maps keys to bins of equal width. It closes the gap around zero, which for floats is most of
/// their range.
template <class K>
class Binning {
  static constexpr int kMostBinBits = 11;
  using U = std::make_unsigned_t<K>;

 public:
  Binning(const KeyBounds<K>& bounds, int64_t count) : least_(bounds.least) {
    if (bounds.least < 0 && bounds.greatest >= 0) {
      gap_ = bounds.least_unsigned - bounds.greatest_unsigned - 1;
      last_below_ = bounds.greatest_unsigned - least_;
    }
    const U range = bounds.range() - gap_;
    shift_ = std::max(0, width_of(range) - std::clamp(width_of(count) - 2, 4, kMostBinBits));
    bins_ = static_cast<int64_t>(range >> shift_) + 1;
  }

  int64_t bins() const { return bins_; }
  size_t operator()(K key) const {
    const auto is_above = static_cast<U>(~key >> (8 * sizeof(K) - 1));
    return (static_cast<U>(key) - least_ - (gap_ & is_above)) >> shift_;
  }
  /// Whether each bin has only one key, and which.
  bool is_exact() const { return shift_ == 0; }
  K key_of(int64_t bin) const {
    const auto distance = static_cast<U>(bin);
    return static_cast<K>(least_ + distance + (distance > last_below_ ? gap_ : 0));
  }

 private:
  U least_;
  U gap_ = 0;
  U last_below_ = 0;  // from the least key to the last before the gap
  int shift_;
  int64_t bins_;
};

/// What keys of floats cannot tell apart.
enum : uint32_t { kSawNan = 1, kSawNegativeZero = 2 };

/// How many rows a sorting network takes at once: a cache line's worth.
template <class K>
inline constexpr int64_t kNetworkRows = 64 / sizeof(K);
/// The most keys in each. A longer row is quicker through a network of its own.
inline constexpr int64_t kLongestBatched = 128;

/// Keys, and where they are to lie when sorted, which may be the same place.
template <class K>
struct ShortRow {
  const K* from;
  K* to;
  int64_t length;
};

template <class K>
struct KeyLoops {
  KeyBounds<K> (*bounds)(const K* keys, int64_t count);
  /// Turns the bits of floats into keys that order as they do, each then xor-ed with `flip`. Both
  /// zeros get one key, and every NaN the greatest. Returns the kSaw bits.
  uint32_t (*encode_floats)(K* keys, int64_t count, K flip);
  void (*decode_floats)(K* keys, int64_t count, K flip);
  void (*flip)(K* keys, int64_t count, K flip);
  void (*replace)(K* keys, int64_t count, K from, K to);
  void (*find_bins)(Binning<K> binning, const K* keys, int64_t count, uint32_t* bins);
  /// Sorts at most kNetworkRows rows, none empty, in the time of the longest.
  void (*sort_batch)(const ShortRow<K>* rows, int64_t count);
  /// Sorts one row that is not empty, of at most `longest_alone` keys. The places may be one.
  void (*sort_row)(const K* from, K* to, int64_t length);
  int64_t longest_alone;
};

/// Those of the SIMD target in use.
template <class K>
const KeyLoops<K>& key_loops() noexcept;

}  // namespace lamina
