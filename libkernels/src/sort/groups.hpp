// Items with equal keys, in the order of their keys.
#pragma once

#include <cstdint>

#include "lamina/array.hpp"
#include "sort/work.hpp"

namespace lamina {

/// While there are few keys it counts or hashes them, and sorts only the distinct ones. With many
/// it sorts them all, which is then quicker, and which bounds the time on any input.
///
/// The arrays that it returns are contiguous int64.
class Groups {
 public:
  /// Of the items along the first dimension.
  static Groups of(const Array& items, bool nans_apart = false);
  /// Of order_keys, or of a column of `string` or `bytes`.
  static Groups of_column(const Array& column);

  int64_t count() const { return offsets_.shape()[0] - 1; }
  /// Where each group begins in `arrange`, and then the number of items.
  const Array& offsets() const { return offsets_; }
  Array sizes() const;
  /// The position of each group's first item.
  Array firsts() const;
  /// Each item's group.
  Array inverse() const;
  /// The items of another array, group after group, and in their own order within one.
  Array arrange(const Array& items) const;

 private:
  explicit Groups(int64_t size) : size_(size) {}
  bool count_keys(const int64_t* keys);
  template <class Source>
  bool hash(const Array& column, const Source& source);
  void tally(int64_t bins);
  void sort(const Array& column);
  template <class T>
  void scatter(T* out, auto value_of) const;

  int64_t size_;
  Array offsets_;
  // Either each item has a bin, of which some may be empty and the rest are the groups,
  Scratch<uint32_t> bins_;
  Tally tally_;
  // or these are the items' positions in order.
  Scratch<int64_t> order_;
};

}  // namespace lamina
