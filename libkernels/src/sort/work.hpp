// Memory to work in, and ways to share the work between threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "engine/plan.hpp"
#include "lamina/block.hpp"
#include "lamina/parallel.hpp"
#include "lamina/support/checked.hpp"
#include "reduce/passes.hpp"

namespace lamina {

/// Uninitialised items, from the block cache. Copies share them.
template <class T>
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(int64_t count)
      : block_(Block::allocate(checked_mul(count, sizeof(T)))), data_(block_.data<T>()) {}

  explicit operator bool() const noexcept { return static_cast<bool>(block_); }
  T* data() const noexcept { return data_; }
  T& operator[](int64_t i) const noexcept { return data_[i]; }

 private:
  Block block_;
  T* data_ = nullptr;
};

/// Where part `part` of `parts` about equal ones begins.
inline int64_t part_start(int64_t count, int64_t part, int64_t parts) {
  return count / parts * part + std::min(part, count % parts);
}

/// Into how many parts to cut items that take about so many nanoseconds each.
inline int64_t part_count(int64_t count, int64_t each) {
  return std::clamp<int64_t>(count, 1, task_count(count * each));
}

/// Calls `body(part, begin, end)` for each part of `count` items, on several threads.
void for_parts(int64_t count, int64_t parts, int64_t each, const auto& body) {
  parallel_for(parts, count * each, [&](int64_t part) {
    body(part, part_start(count, part, parts), part_start(count, part + 1, parts));
  });
}

/// The same with `body(begin, end)`, where the number of parts does not matter.
void for_spans(int64_t count, int64_t each, const auto& body) {
  for_parts(count, part_count(count, each), each,
            [&](int64_t, int64_t begin, int64_t end) { body(begin, end); });
}

/// Calls `body(first, last)` for spans of rows, whose items take so many nanoseconds each.
void for_row_spans(const Ranges& rows, int64_t each, const auto& body) {
  const int64_t work = (rows.total() + rows.count) * each;
  const int64_t parts = std::min(rows.count, task_count(work));
  parallel_for(parts, work,
               [&](int64_t part) { body(rows.cut(part, parts), rows.cut(part + 1, parts)); });
}

inline int64_t longest_row(const Ranges& rows) {
  if (rows.offsets == nullptr) return rows.count > 0 ? rows.scale : 0;
  int64_t longest = 0;
  for (int64_t row = 0; row < rows.count; ++row) longest = std::max(longest, rows.length(row));
  return longest;
}

/// A stable counting sort of items into bins, on several threads. Functions are passed by value, so
/// that what they capture by value stays in registers.
class Tally {
 public:
  Tally() = default;
  Tally(int64_t count, int64_t bins, auto bin_of) : count_(count), starts_(bins + 1) {
    next_.resize(std::clamp<int64_t>(count / (4 * bins), 1, part_count(count, 1)));
    for_parts(count, std::ssize(next_), 1, [&](int64_t part, int64_t begin, int64_t end) {
      next_[part].resize(bins);
      int64_t* const counts = next_[part].data();
      const auto local = bin_of;  // NOLINT(performance-unnecessary-copy-initialization)
      for (int64_t i = begin; i < end; ++i) ++counts[local(i)];
    });
    for (int64_t bin = 0; bin < bins; ++bin) {
      int64_t position = starts_[bin];
      for (std::vector<int64_t>& next : next_) position += std::exchange(next[bin], position);
      starts_[bin + 1] = position;
    }
  }

  /// Where each bin begins, and then the number of items.
  const std::vector<int64_t>& starts() const { return starts_; }

  /// Writes `value_of(i)` for each item, bin by bin.
  template <class T>
  void scatter(T* out, auto bin_of, auto value_of) const {
    for_parts(count_, std::ssize(next_), 2, [&](int64_t part, int64_t begin, int64_t end) {
      std::vector<T*> places(next_[part].size());
      for (size_t bin = 0; bin < places.size(); ++bin) places[bin] = out + next_[part][bin];
      T** const place = places.data();
      const auto bin = bin_of;  // NOLINT(performance-unnecessary-copy-initialization)
      const auto value = value_of;
      for (int64_t i = begin; i < end; ++i) *place[bin(i)]++ = value(i);
    });
  }

 private:
  int64_t count_ = 0;
  std::vector<int64_t> starts_;
  std::vector<std::vector<int64_t>> next_;  // for each part, where its items of each bin go
};

}  // namespace lamina
