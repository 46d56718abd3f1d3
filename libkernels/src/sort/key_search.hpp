// Looking for keys among those of real numbers. Threads may share these once they are made.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sort/keys.hpp"
#include "sort/work.hpp"

namespace lamina {

/// How many of `count` things satisfy `precedes`, which holds for the first ones only.
int64_t partition_point(int64_t count, const auto& precedes) {
  int64_t low = 0;
  while (low < count) {
    const int64_t middle = low + (count - low) / 2;
    if (precedes(middle)) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

/// A column in order, of which it stores only so many keys, evenly spaced, as stay in the caches.
class SortedKeys {
 public:
  /// Unless it is null, `order` has the position of each rank. Those are in range, and borrowed.
  SortedKeys(const Array& column, Tag tag, const int64_t* order);

  /// For each of at most kTile keys, how many are less, or with `right` not greater. The missing
  /// values at the column's end are greater than any.
  void search(std::span<const int64_t> sought, bool right, int64_t* places) const;

 private:
  /// It overwrites the ranks.
  void pick(std::span<int64_t> ranks, int64_t* keys) const;

  KeyMaker<int64_t> maker_;
  const int64_t* order_;
  int64_t present_;
  int64_t spacing_ = 1;
  std::vector<int64_t> lasts_;  // of each whole stretch of `spacing_` keys
};

/// The keys of a column, without those of NaN and missing values.
class KeySet {
 public:
  /// About so many keys will be sought.
  KeySet(const Array& column, Tag tag, int64_t sought);

  /// For each key that is sought.
  int64_t nanoseconds() const { return table_ || size_ <= kFew ? 1 : 10; }
  /// For each of at most kTile keys, whether it is among them, or with `invert` is not.
  void find(std::span<const int64_t> sought, bool invert, bool* found) const;

 private:
  static constexpr int64_t kFew = 6;

  NumberKeys<int64_t> keys_;  // without a table, the first `size_` are distinct and in order
  int64_t size_ = 0;
  KeyBounds<int64_t> bounds_;
  Scratch<bool> table_;  // from the least key on; its last entry stands for all that is outside
};

}  // namespace lamina
