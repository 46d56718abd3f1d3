// The items of a call with core dimensions: its inputs' outer dimensions, broadcast together.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/broadcast.hpp"
#include "extend/user_kernel.hpp"

namespace lamina {

class Batch {
 public:
  /// Throws if the outer dimensions do not broadcast.
  explicit Batch(const Resolution& resolution);

  int64_t count() const { return count_; }
  /// Whether an input has a row of its own for each item.
  bool is_exact(size_t input) const { return frame_.exact[input]; }
  /// An input's cores, in one outer dimension.
  const Array& rows(size_t input) const { return rows_[input]; }
  /// The one of them that an item has.
  int64_t row(size_t input, int64_t item) const {
    if (!picks_[input].empty()) return picks_[input][item];
    return is_exact(input) ? item : 0;
  }

  /// Gives the outer dimensions to an array that has one dimension of items.
  Array arrange(const Array& items) const;
  /// Throws the error again, with the item's place.
  [[noreturn]] void fail_at(int64_t item, const Error& error) const;

 private:
  Frame frame_;
  int64_t count_ = 0;
  std::vector<Array> rows_;
  std::vector<std::vector<int64_t>> picks_;  // empty where `row` needs none
};

/// Calls `body(first, last)` for ranges that cover `count` items, on threads if they would help.
void for_each_share(int64_t count, int64_t nanoseconds,
                    const std::function<void(int64_t, int64_t)>& body);

}  // namespace lamina
