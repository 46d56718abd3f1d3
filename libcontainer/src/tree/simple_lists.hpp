// The commonest ragged views, whose lists can be gone through without a cursor.
#pragma once

#include <algorithm>
#include <atomic>
#include <span>

#include "lamina/parallel.hpp"
#include "lamina/support/checked.hpp"
#include "tree/cursor.hpp"
#include "tree/plan.hpp"

namespace lamina::core {

inline constexpr int64_t kRowsInTask = 2048;

/// Calls `body(task, first, last)` for spans of so many rows, on several threads.
void for_row_tasks(int64_t rows, int64_t nanoseconds, const auto& body) {
  parallel_for(ceil_div(rows, kRowsInTask), nanoseconds, [&](int64_t task) {
    body(task, task * kRowsInTask, std::min(rows, (task + 1) * kRowsInTask));
  });
}

/// The lists of a root that begins with a fixed axis and a `var` one, in any order and however cut.
/// None of them can be missing. It borrows from the root.
class SimpleLists {
 public:
  static bool serves(const Node& root) {
    return root.rank() >= 2 && root.is_fixed(0) && !root.is_fixed(1) &&
           root.lists[1].sort == Dim::kVar && root.lists[1].masks.empty() &&
           root.lists[1].bounds.box_depth == 0;
  }

  explicit SimpleLists(const Node& root)
      : bounds_(root.lists[1].bounds.block->data() + root.lists[1].bounds.offset),
        stride_(root.lists[1].bounds.stride(0)),
        count_(root.extents[0]),
        cuts_(root.lists[1].cuts) {}

  /// Calls `visit(row, range)` for the lists from `first` up to `last`.
  [[gnu::always_inline]] void for_each(int64_t first, int64_t last, const auto& visit) const {
    if (cuts_.empty()) return walk(first, last, visit, [](Range range) { return range; });
    const Cut& only = cuts_[0];
    const int64_t skipped = only.start == LAM_OMITTED ? 0 : only.start;
    if (cuts_.size() == 1 && only.step == 1 && skipped >= 0) {
      const int64_t stop = only.stop == LAM_OMITTED ? INT64_MAX : only.stop;
      const int64_t most = stop >= 0 ? stop : INT64_MAX;
      const int64_t dropped = stop >= 0 ? 0 : -stop;
      return walk(first, last, visit, [=](Range range) {
        const int64_t end = std::max(std::min(range.length - dropped, most), skipped);
        return Range{range.first + std::min(skipped, range.length), 1, end - skipped};
      });
    }
    walk(first, last, visit, [cuts = cuts_](Range range) {
      for (const Cut& cut : cuts) range = cut(range);
      return range;
    });
  }

  bool all_have_item(int64_t index) const {
    // Lists that are stretched from one may be more than there is time to visit.
    const int64_t distinct = stride_ == 0 ? std::min<int64_t>(count_, 1) : count_;
    const int64_t needed = index < 0 ? -(index + 1) : index;  // less one
    std::atomic<bool> is_short = false;
    for_row_tasks(distinct, distinct / 2, [&](int64_t /*task*/, int64_t first, int64_t last) {
      int64_t signs = 0;
      for_each(first, last, [&signs, needed](int64_t /*row*/, Range range) {
        signs |= range.length - 1 - needed;
      });
      if (signs < 0) is_short = true;
    });
    return !is_short;
  }

 private:
  [[gnu::always_inline]] void walk(int64_t first, int64_t last, const auto& visit,
                                   const auto cut) const {
    const int64_t stride = stride_;
    const std::byte* const bounds = bounds_;
#pragma GCC unroll 2
    for (int64_t row = first; row < last; ++row) {
      const auto start = load<int64_t>(bounds + row * stride);
      visit(row, cut(Range{start, 1, load<int64_t>(bounds + row * stride + kOffsetSize) - start}));
    }
  }

  const std::byte* bounds_;
  int64_t stride_;
  int64_t count_;
  std::span<const Cut> cuts_;
};

}  // namespace lamina::core
