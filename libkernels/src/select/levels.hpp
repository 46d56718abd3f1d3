// Making the levels of a result, and lining up those of several arrays.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/nested.hpp"
#include "lamina/support/checked.hpp"

namespace lamina {

/// Takes off the leading `depth` dimensions. The values have one dimension in their place, even if
/// `depth` is 0. Throws if the whole array is a missing list.
Nested items_of(const Array& array, int32_t depth);

/// The reverse, for a result: it shares no validity bits with the levels.
Array with_levels(std::span<const Level> levels, const Array& values);

/// How many items the last level has; one if there is no level.
inline int64_t item_count(std::span<const Level> levels) {
  return levels.empty() ? 1 : levels.back().items();
}

inline void add_fixed_level(std::vector<Level>& levels, int64_t extent) {
  const int64_t rows = item_count(levels);
  checked_mul(rows, extent);
  levels.emplace_back(rows, extent);
}

inline constexpr int64_t kMissingList = -1;

/// Lists whose lengths, or kMissingList if they are optional, `length(row)` gives in order.
Level make_level(int64_t rows, bool optional, const auto& length) {
  Validity bits;
  if (optional) bits.bitmap = Block::allocate(ceil_div(rows, 64) * 8, LAM_BLOCK_ZEROED);
  Array offsets = make_offsets(rows, [&](int64_t* bounds) {
    auto* words = bits.bitmap.data<uint64_t>();
    int64_t total = bounds[0] = 0;
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t items = length(row);
      if (items != kMissingList) {
        total = checked_add(total, items);
        if (optional) words[row >> 6] |= uint64_t{1} << (row & 63);
      }
      bounds[row + 1] = total;
    }
  });
  return Level(std::move(offsets), std::move(bits));
}

/// A missing list counts as empty.
bool same_lengths(const Level& left, const Level& right);

/// The lists that several arrays have in common. One is missing where it is in any of them.
class Aligned {
 public:
  /// Each array has as many levels. An extent of 1 may `stretch`; lengths that differ otherwise are
  /// an error of this `kind`.
  Aligned(std::span<const std::span<const Level>> arrays, bool stretch, int32_t kind);
  Aligned(std::span<const Level> left, std::span<const Level> right, bool stretch, int32_t kind);

  const std::vector<Level>& levels() const { return levels_; }
  int64_t count() const { return item_count(levels_); }
  /// Where an array has its items; null if they are the common ones, in order.
  const Array& positions(size_t array) const { return positions_[array]; }
  int64_t position(size_t array, int64_t item) const {
    return data_[array] != nullptr ? data_[array][item] : item;
  }
  /// Of the values under an array's levels, one for each common item.
  Array values(size_t array, const Array& own) const;

 private:
  void add(std::span<const Level* const> next, bool stretch, int32_t kind);

  std::vector<Level> levels_;
  std::vector<Array> positions_;
  std::vector<const int64_t*> data_;
};

}  // namespace lamina
