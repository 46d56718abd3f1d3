// Ragged arrays as a list of levels over flat values: the form in which functions lift over `var`.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "lamina/parts.hpp"

namespace lamina {

inline std::span<const int64_t> offsets_of(const Array& offsets) {
  return {static_cast<const int64_t*>(offsets.data()), static_cast<size_t>(offsets.shape()[0])};
}

/// One dimension: `rows` lists, whose items are the rows of the next level. The first has one row.
class Level {
 public:
  Level(int64_t rows, int64_t extent) : rows_(rows), extent_(extent) {}
  /// Lists with offsets as lam_array_unnest gives them. Missing lists are empty.
  explicit Level(Array offsets, Validity validity = {});

  int64_t rows() const { return rows_; }
  /// LAM_RAGGED for `var`.
  int64_t extent() const { return extent_; }
  bool ragged() const { return extent_ == LAM_RAGGED; }
  bool optional() const { return static_cast<bool>(validity_.bitmap); }
  const Array& offsets() const { return offsets_; }
  const Validity& validity() const { return validity_; }

  /// The position of a row's first item. `row` may be `rows()`.
  int64_t start(int64_t row) const { return ragged() ? bounds_[row] - bounds_[0] : row * extent_; }
  int64_t length(int64_t row) const { return start(row + 1) - start(row); }
  int64_t items() const { return start(rows_); }
  bool present(int64_t row) const;
  /// The row that holds an item.
  int64_t row_of(int64_t item) const;
  /// The same with validity bits of its own, for a result: unlike offsets, they can be assigned.
  Level detached() const;

 private:
  int64_t rows_;
  int64_t extent_;
  Array offsets_;
  const int64_t* bounds_ = nullptr;
  Validity validity_;
};

struct Nested {
  std::vector<Level> levels;
  /// The last level's items in one dimension, and whatever lies under them. Without levels, the
  /// array itself.
  Array values;
};

/// How many leading dimensions it takes to hold all the ragged ones.
int32_t ragged_depth(const Array& array);

/// Takes the leading `depth` dimensions off a plain array. The values are a view where they can be.
Nested split(const Array& array, int32_t depth);

/// The reverse, which shares the offsets and the values. An outermost list becomes fixed.
Array join(std::span<const Level> levels, Array values);

/// Lifts over the lists a function that knows only fixed dimensions and keeps the first extent.
Array map_values(const Array& array, const auto& function) {
  const Array regular = plain(array);
  Nested nested = split(regular, ragged_depth(regular));
  for (Level& level : nested.levels) level = level.detached();
  return join(nested.levels, function(nested.values));
}

/// The offsets that unnest gives for rows that are lists, without a copy of any values.
Array offsets_of_lists(const Array& rows);

/// Offsets that `fill` writes, `rows + 1` of them, in the form that a Level wants.
Array make_offsets(int64_t rows, const auto& fill) {
  const Block block = Block::allocate((rows + 1) * static_cast<int64_t>(sizeof(int64_t)));
  fill(block.data<int64_t>());
  block.freeze();
  return Array::wrap(Type::primitive(LAM_TAG_INT64), {rows + 1}, {block.get(), 0, nullptr});
}

/// A bitmap with bit i set if `present(i)`.
Validity make_validity(int64_t count, const auto& present) {
  const int64_t words = (count + 63) / 64;
  Block block = Block::allocate(words * 8);
  auto* word = block.data<uint64_t>();
  for (int64_t first = 0; first < count; first += 64) {
    uint64_t bits = 0;
    for (int64_t i = 0; i < 64 && first + i < count; ++i) bits |= uint64_t{present(first + i)} << i;
    *word++ = bits;
  }
  return {std::move(block), 0};
}

/// "[2][0]": the way to an item of the last of these levels.
std::string describe_item(std::span<const Level> levels, int64_t item);

}  // namespace lamina
