// The order of keys, found by sorting each together with its position in one word.
#include <algorithm>
#include <bit>
#include <functional>

#include "sort/key_sort.hpp"
#include "sort/work.hpp"

namespace lamina {
namespace {

/// Keys within so narrow a range are put in order by counting them.
constexpr uint64_t kMostCounted = 4096;

/// How a key and its position share 64 bits. The key may lose its last `dropped` bits.
struct Packing {
  Packing(const KeyBounds<int64_t>& bounds, int for_positions) : position_bits(for_positions) {
    // Keys of both signs keep them, so that the gap between them stays where Binning looks for it.
    const bool has_signs = bounds.least < 0 && bounds.greatest >= 0;
    origin = has_signs ? 0 : bounds.least;
    const uint64_t reach = has_signs ? std::max(~bounds.least, bounds.greatest) : bounds.range();
    dropped = std::max(0, width_of(reach) + position_bits - 63);
  }

  int64_t pack(int64_t key, int64_t position) const {
    return ((key - origin) >> dropped) << position_bits | position;
  }
  int64_t position(int64_t packed) const { return packed & ((int64_t{1} << position_bits) - 1); }
  bool are_tied(int64_t left, int64_t right) const { return (left ^ right) >> position_bits == 0; }

  int position_bits;
  int dropped;
  int64_t origin;
};

/// Calls `body(start, from, to)` for the pieces that rows have of some items: where the row starts,
/// and the piece's items.
void for_row_pieces(const Ranges& rows, int64_t begin, int64_t end, const auto& body) {
  int64_t row = 0;
  for (int64_t step = std::bit_floor<uint64_t>(rows.count); step > 0; step /= 2) {
    if (row + step < rows.count && rows.at(row + step) <= begin) row += step;
  }
  for (; begin < end; ++row) {
    const int64_t row_end = rows.at(row + 1);
    body(rows.at(row), begin, std::min(row_end, end));
    begin = row_end;
  }
}

/// Writes the keys at some positions, at most kTile.
using PickKeys = std::function<void(std::span<const int64_t> positions, int64_t* keys)>;

/// Turns the sorted words of rows into positions. Where words are tied but keys may not be, it
/// looks the keys up again. One thread uses it.
class Unpacker {
 public:
  /// `is_first` may be null. It and `order` are of all the rows.
  Unpacker(const PickKeys& pick, int64_t* order, uint8_t* is_first)
      : pick_(pick), order_(order), is_first_(is_first) {}

  /// For a piece of the row that begins at `start`. No run of ties goes on past either end.
  void unpack(Packing packing, int64_t start, int64_t from, int64_t to) {
    int64_t* const order = order_;
    for (int64_t i = from; is_first_ != nullptr && i < to; ++i) {
      is_first_[i] = i == from || !packing.are_tied(order[i - 1], order[i]);
    }
    if (packing.dropped == 0) {
      for (int64_t i = from; i < to; ++i) order[i] = packing.position(order[i]);
      return;
    }
    for (int64_t run = from, end = from; run < to; run = end) {
      for (const int64_t first = order[run]; end < to && packing.are_tied(first, order[end]);
           ++end) {
        order[end] = packing.position(order[end]);
      }
      if (end - run > kShortRun) {
        break_long_tie(packing.position_bits, start, run, end);
      } else if (end - run > 1) {
        add_short_tie(start, run, end);
      }
    }
  }

  /// Breaks the short ties, which wait until there is a tile of them.
  void flush() {
    int64_t keys[kTile];
    if (waiting_ > 0) pick_(std::span(positions_, std::exchange(waiting_, 0)), keys);
    int64_t* key = keys;
    for (const auto [begin, count] : std::span(runs_, std::exchange(run_count_, 0))) {
      int64_t* const order = order_ + begin;
      for (int64_t i = 1; i < count; ++i) {
        for (int64_t j = i; j > 0 && key[j] < key[j - 1]; --j) {
          std::swap(key[j], key[j - 1]);
          std::swap(order[j], order[j - 1]);
        }
      }
      for (int64_t i = 1; is_first_ != nullptr && i < count; ++i) {
        is_first_[begin + i] = key[i - 1] < key[i];
      }
      key += count;
    }
  }

 private:
  static constexpr int64_t kShortRun = 16;
  struct Run {
    int64_t begin;
    int64_t count;
  };

  void add_short_tie(int64_t start, int64_t begin, int64_t end) {
    if (waiting_ + end - begin > kTile) flush();
    runs_[run_count_++] = {begin, end - begin};
    for (int64_t i = begin; i < end; ++i) positions_[waiting_++] = start + order_[i];
  }

  /// Calls `visit(first, keys)` for the tiles of a run of positions.
  [[gnu::noinline]] void for_keys(int64_t start, int64_t begin, int64_t end,
                                  const auto& visit) const {
    for (int64_t positions[kTile], keys[kTile]; begin < end; begin += kTile) {
      const int64_t count = std::min(kTile, end - begin);
      for (int64_t i = 0; i < count; ++i) positions[i] = start + order_[begin + i];
      pick_(std::span(positions, count), keys);
      visit(begin, std::span(keys, count));
    }
  }

  /// The run's keys lie close together, so packing them again keeps more of their bits.
  void break_long_tie(int position_bits, int64_t start, int64_t begin, int64_t end) {
    KeyBounds<int64_t> bounds;
    for_keys(start, begin, end, [&](int64_t /*first*/, std::span<const int64_t> keys) {
      bounds.merge(key_loops<int64_t>().bounds(keys.data(), std::ssize(keys)));
    });
    if (bounds.range() == 0) return;
    const Packing closer(bounds, position_bits);
    for_keys(start, begin, end, [&](int64_t first, std::span<const int64_t> keys) {
      for (int64_t* word = order_ + first; const int64_t key : keys) {
        *word = closer.pack(key, *word);
        ++word;
      }
    });
    sort_rows(order_ + begin, {1, end - begin});
    unpack(closer, start, begin, end);
  }

  const PickKeys& pick_;
  int64_t* order_;
  uint8_t* is_first_;
  int64_t waiting_ = 0;
  int64_t run_count_ = 0;
  int64_t positions_[kTile];
  Run runs_[kTile / 2];
};

bool is_worth_counting(const KeyBounds<int64_t>& bounds, const Ranges& rows) {
  return rows.count == 1 && bounds.range() < kMostCounted &&
         static_cast<int64_t>(bounds.range()) < rows.total();
}

/// The keys may lie in the place of the order.
void sort_packed(const int64_t* keys, const KeyBounds<int64_t>& bounds, const PickKeys& pick,
                 const Ranges& rows, int64_t* order, uint8_t* is_first) {
  const int64_t total = rows.total();
  const Packing shared(bounds, width_of(longest_row(rows) - 1));
  for_spans(total, 1, [&](int64_t begin, int64_t end) {
    for_row_pieces(rows, begin, end,
                   [&, packing = shared](int64_t start, int64_t from, int64_t to) {
                     for (int64_t i = from; i < to; ++i)
                       order[i] = packing.pack(keys[i], i - start);
                   });
  });
  sort_rows(order, rows);

  const bool minds_ties = shared.dropped > 0 || is_first != nullptr;
  const int64_t parts = part_count(total, 2);
  Ints cuts(parts + 1);
  for (int64_t part = 1; part <= parts; ++part) {
    int64_t& cut = cuts[part] = std::max(cuts[part - 1], part_start(total, part, parts));
    while (minds_ties && cut < total && shared.are_tied(order[cut - 1], order[cut])) ++cut;
  }
  parallel_for(parts, 2 * total, [&](int64_t part) {
    Unpacker unpacker(pick, order, is_first);
    for_row_pieces(rows, cuts[part], cuts[part + 1], [&](int64_t start, int64_t from, int64_t to) {
      unpacker.unpack(shared, start, from, to);
    });
    unpacker.flush();
  });
}

/// The bins of keys that are asked for in order, and made a tile at a time. A copy starts afresh.
class MadeBins {
 public:
  MadeBins(const KeyMaker<int64_t>& maker, int64_t least) : maker_(maker), least_(least) {}
  MadeBins(const MadeBins& other) : MadeBins(other.maker_, other.least_) {}
  MadeBins& operator=(const MadeBins&) = delete;

  int64_t operator()(int64_t i) const {
    if (i - first_ >= kTile) {
      first_ = i;
      maker_.make(i, std::min(kTile, maker_.size() - i), keys_);
    }
    return keys_[i - first_] - least_;
  }

 private:
  const KeyMaker<int64_t>& maker_;
  int64_t least_;
  mutable int64_t first_ = -kTile;
  mutable int64_t keys_[kTile];
};

void sort_by_counts(int64_t count, const KeyBounds<int64_t>& bounds, const auto& bin_of,
                    int64_t* order) {
  const Tally tally(count, static_cast<int64_t>(bounds.range()) + 1, bin_of);
  tally.scatter(order, bin_of, [](int64_t i) { return i; });
}

}  // namespace

void argsort_rows(const int64_t* keys, const Ranges& rows, int64_t* order, uint8_t* is_first) {
  if (rows.total() == 0) return;
  const KeyBounds<int64_t> bounds = bounds_of(keys, rows.total());
  if (is_first == nullptr && is_worth_counting(bounds, rows)) {
    const auto bin_of = [keys, least = bounds.least](int64_t i) { return keys[i] - least; };
    return sort_by_counts(rows.total(), bounds, bin_of, order);
  }
  const auto pick = [keys](std::span<const int64_t> positions, int64_t* picked) {
    for (const int64_t position : positions) *picked++ = keys[position];
  };
  sort_packed(keys, bounds, pick, rows, order, is_first);
}

void argsort_in_place(const NumberKeys<int64_t>& keys, const Ranges& rows) {
  if (rows.total() == 0) return;
  const KeyBounds<int64_t> bounds = bounds_of(keys.data(), rows.total());
  if (is_worth_counting(bounds, rows)) {
    return sort_by_counts(rows.total(), bounds, MadeBins(keys, bounds.least), keys.data());
  }
  const auto pick = [&keys](std::span<const int64_t> positions, int64_t* picked) {
    keys.pick(positions, picked);
  };
  sort_packed(keys.data(), bounds, pick, rows, keys.data(), nullptr);
}

}  // namespace lamina
