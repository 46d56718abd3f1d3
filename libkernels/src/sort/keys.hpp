// The one order: ascending or descending, then NaN, then missing. Items become integers, their
// keys, which compare as they do. All NaNs have one key, and so have both zeros.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "sort/columns.hpp"
#include "sort/key_loops.hpp"

namespace lamina {

struct KeyOptions {
  bool descending = false;
  /// Gives each NaN a key of its own, in their order.
  bool nans_apart = false;
};

/// A contiguous int64 for each item along the first dimension. It may share the items' memory.
/// Only keys of one call can be compared.
Array order_keys(const Array& items, const KeyOptions& options = {});

/// Makes keys of the type K, which is at least as wide, for a column of real numbers. Keys of one
/// tag can be compared across columns. NaN and missing values have the greatest key.
template <class K>
class KeyMaker {
 public:
  /// The numbers are compared as `tag`.
  KeyMaker(const Array& column, Tag tag, bool descending = false);

  int64_t size() const { return size_; }
  /// The type that keys decode to.
  Tag tag() const { return tag_; }
  const Presence& presence() const { return presence_; }

  /// The keys of at most kTile neighbours. Returns the kSaw bits of those that are present.
  uint32_t make(int64_t start, int64_t count, K* keys) const;
  /// The keys at so many positions at most, which are in range.
  void pick(std::span<const int64_t> positions, K* keys) const;
  /// Calls `visit(first, keys)` for each tile of a range, and returns the kSaw bits.
  uint32_t for_tiles(int64_t begin, int64_t end, const auto& visit) const {
    uint32_t seen = 0;
    for (K keys[kTile]; begin < end; begin += kTile) {
      const int64_t count = std::min(kTile, end - begin);
      seen |= make(begin, count, keys);
      visit(begin, std::span<const K>(keys, count));
    }
    return seen;
  }

  /// Turns keys into numbers of `tag()`, in place. The greatest key gives a NaN if ascending.
  void decode(K* keys, int64_t count) const;
  K nan_key() const { return nan_key_; }

 protected:
  K nan_key_ = kGreatestKey<K>;
  K missing_key_ = kGreatestKey<K>;

 private:
  uint32_t encode(K* keys, int64_t count) const;

  Array column_;
  const std::byte* numbers_;
  int64_t stride_;
  int64_t size_;
  Tag tag_;
  K flip_;
  Presence presence_;
};

/// All the keys of such a column, in an array of `tag()`.
template <class K>
class NumberKeys : public KeyMaker<K> {
 public:
  NumberKeys(const Array& column, Tag tag, bool descending = false);

  /// Gives NaN and missing values the keys that follow all others. It leaves no gap, so that the
  /// keys still spread over bins. False if missing values have to share the greatest key. Unless
  /// `nans_apart`, the keys that are made later are the same.
  bool place_tail(bool nans_apart = false);

  const Array& array() const { return array_; }
  K* data() const { return data_of<K>(array_); }
  bool saw(uint32_t bits) const { return (seen_ & bits) != 0; }

 private:
  Array array_;
  uint32_t seen_ = 0;
};

}  // namespace lamina
