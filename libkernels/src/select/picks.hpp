// Which items to take, and in what order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "engine/nested.hpp"
#include "lamina/support/checked.hpp"

namespace lamina {

/// The position that stands for no item.
inline constexpr int64_t kGap = -1;

/// A new `count * int64` whose numbers the caller must all write.
Array new_positions(int64_t count);

/// Calls `body(first, end)` for ranges that together cover `count` things, on several threads.
void for_ranges(int64_t count, float nanoseconds_each,
                const std::function<void(int64_t first, int64_t end)>& body);

/// A bit for each item, and how many are set before it. On a GPU it has only `size`, `count`,
/// `filter` and `ranks`.
class Mask {
 public:
  /// Set where numbers in one dimension are present and not zero.
  explicit Mask(const Array& numbers);
  Mask(const Validity& bits, int64_t size);

  int64_t size() const { return size_; }
  int64_t count() const { return count_; }
  /// On a GPU: for each item, how many are set up to and including it. Otherwise null.
  const Array& ranks() const { return device_ranks_; }
  /// `position` may be `size()`.
  int64_t before(int64_t position) const {
    const uint64_t below = (uint64_t{1} << (position & 63)) - 1;
    return ranks_[position >> 6] + __builtin_popcountll(words_[position >> 6] & below);
  }
  /// `size() / 64 + 1` words, in which the bits past the end are zero.
  const uint64_t* words() const { return words_; }
  /// Writes the positions of the set bits from the `first`th on.
  void find(int64_t first, std::span<int64_t> positions) const;
  /// Lists of the items, with only those whose bits are set.
  Level filter(const Level& lists) const;

 private:
  void fill(const std::function<void(uint64_t*, int64_t first, int64_t count)>& read);
  void adopt(Array ranks);

  int64_t size_;
  int64_t count_ = 0;
  Block block_;
  uint64_t* words_ = nullptr;
  int64_t* ranks_ = nullptr;
  Array device_ranks_;
};

/// Positions that are in range or kGap. They are made a tile at a time, so most are never stored.
class Picks {
 public:
  /// Writes the picks from the `first`th on. It is called on many threads; only `checked` lets it
  /// fail.
  using Formula = std::function<void(int64_t first, std::span<int64_t> positions)>;
  using Visitor = std::function<void(int64_t first, std::span<const int64_t> positions)>;

  /// Neighbouring items: list r of `lists` has those from `starts[r]` on, or gaps if that is kGap.
  struct Runs {
    Array starts;
    Level lists;
  };

  /// `gaps` says whether there may be any, and so decides the type of what is gathered.
  /// The array is a contiguous `n * int64` on any device; the span is borrowed.
  static Picks listed(const Array& positions, bool gaps = false);
  static Picks listed(std::span<const int64_t> positions, bool gaps = false);
  static Picks masked(const Mask& mask);
  static Picks runs(const Runs& runs, bool gaps = false);
  static Picks computed(int64_t count, Formula formula, bool gaps = false);
  /// For a formula that may throw. All the picks are made at once, and kept unless they are many.
  static Picks checked(int64_t count, Formula formula, bool gaps = false);

  int64_t count() const { return count_; }
  bool gaps() const { return gaps_; }
  /// What they were made from, for loops that have a faster way with it.
  const std::optional<Mask>& mask() const { return mask_; }
  const std::optional<Runs>& runs() const { return runs_; }

  /// The same picks where this GPU, or the CPU, can read them.
  Picks within_reach(Device processor) const;
  /// Null unless they lie on a GPU.
  Array on_device() const { return owner_.device().processor() ? owner_ : Array(); }

  /// Visits tiles of `size` picks, at most kTile, on several threads. They must lie on the host.
  void for_tiles(int64_t size, float nanoseconds_each, const Visitor& visit) const;
  void for_tiles_in_order(const Visitor& visit) const;
  /// Those from the `first`th on, where they lie or else in `room`. They must lie on the host.
  const int64_t* read(int64_t first, std::span<int64_t> room) const {
    if (formula_) formula_(first, room);
    return formula_ ? room.data() : listed_ + first;
  }
  /// All of them, as a new array where they lie.
  Array positions() const;

 private:
  Picks(int64_t count, bool gaps) : count_(count), gaps_(gaps) {}
  void visit_range(int64_t first, int64_t end, int64_t size, const Visitor& visit) const;

  int64_t count_;
  bool gaps_;
  const int64_t* listed_ = nullptr;
  Array owner_;
  Formula formula_;
  std::optional<Mask> mask_;
  std::optional<Runs> runs_;
};

struct Run {
  int64_t start;
  int64_t length;
};

/// For each of `rows` rows, the `count` runs that `run(row, i)` gives.
Picks::Runs make_runs(int64_t rows, int64_t count, const auto& run) {
  Array starts = new_positions(checked_mul(rows, count));
  Array offsets = make_offsets(rows * count, [&](int64_t* bounds) {
    auto* start = static_cast<int64_t*>(starts.data());
    int64_t total = *bounds++ = 0;
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < count; ++i) {
        const Run next = run(row, i);
        *start++ = next.start;
        *bounds++ = total = checked_add(total, next.length);
      }
    }
  });
  return {std::move(starts), Level(std::move(offsets))};
}

/// Calls `body(row, done, skip, count)` for each part of a list that lies among the `size` items
/// from `first` on: it is `count` items long, `skip` into its list and `done` past `first`.
void for_list_parts(const Level& lists, int64_t first, int64_t size, const auto& body) {
  if (size == 0) return;
  int64_t row = lists.row_of(first);
  int64_t skip = first - lists.start(row);
  for (int64_t done = 0; done < size; ++row, skip = 0) {
    const int64_t count = std::min(lists.length(row) - skip, size - done);
    body(row, done, skip, count);
    done += count;
  }
}

}  // namespace lamina
