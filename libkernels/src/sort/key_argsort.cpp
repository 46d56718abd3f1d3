// The order of keys, found by sorting each together with its position in one word.
#include <algorithm>
#include <bit>
#include <vector>

#include "sort/key_sort.hpp"
#include "sort/work.hpp"

namespace lamina {
namespace {

/// Keys within so narrow a range are put in order by counting them.
constexpr uint64_t kMostCounted = 4096;

/// How a key and its position share 64 bits. The key may lose its last `dropped` bits.
struct Packing {
  Packing(const KeyBounds<int64_t>& bounds, int64_t longest)
      : position_bits(width_of(longest - 1)) {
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

/// Puts positions in the order of their keys, which differ only in the bits that packing dropped.
void break_ties(const int64_t* keys, int64_t* order, uint8_t* is_first, int64_t count) {
  const auto precedes = [keys](int64_t left, int64_t right) { return keys[left] < keys[right]; };
  if (count <= 16) {
    for (int64_t i = 1; i < count; ++i) {
      for (int64_t j = i; j > 0 && precedes(order[j], order[j - 1]); --j) {
        std::swap(order[j], order[j - 1]);
      }
    }
  } else if (!std::is_sorted(order, order + count, precedes)) {
    std::vector<int64_t> tied(count);
    std::vector<int64_t> moves(count);
    for (int64_t i = 0; i < count; ++i) tied[i] = keys[order[i]];
    argsort_rows(tied.data(), {1, count}, moves.data());
    for (int64_t& move : moves) move = order[move];
    std::copy(moves.begin(), moves.end(), order);
  }
  if (is_first == nullptr) return;
  for (int64_t i = 1; i < count; ++i) is_first[i] = precedes(order[i - 1], order[i]);
}

/// Turns sorted words into positions. No run of ties goes on past either end.
void unpack(Packing packing, const int64_t* keys, int64_t* order, uint8_t* is_first,
            int64_t count) {
  for (int64_t i = 0; is_first != nullptr && i < count; ++i) {
    is_first[i] = i == 0 || !packing.are_tied(order[i - 1], order[i]);
  }
  if (packing.dropped == 0) {
    for (int64_t i = 0; i < count; ++i) order[i] = packing.position(order[i]);
    return;
  }
  for (int64_t run = 0, end = 0; run < count; run = end) {
    for (const int64_t first = order[run]; end < count && packing.are_tied(first, order[end]);
         ++end) {
      order[end] = packing.position(order[end]);
    }
    if (end - run == 1) continue;
    break_ties(keys, order + run, is_first != nullptr ? is_first + run : nullptr, end - run);
  }
}

}  // namespace

void argsort_rows(const int64_t* keys, const Ranges& rows, int64_t* order, uint8_t* is_first) {
  const int64_t total = rows.total();
  if (total == 0) return;
  const KeyBounds<int64_t> bounds = bounds_of(keys, total);
  if (rows.count == 1 && is_first == nullptr && bounds.range() < kMostCounted &&
      static_cast<int64_t>(bounds.range()) < total) {
    const auto bin_of = [keys, least = bounds.least](int64_t i) { return keys[i] - least; };
    const Tally tally(total, static_cast<int64_t>(bounds.range()) + 1, bin_of);
    return tally.scatter(order, bin_of, [](int64_t i) { return i; });
  }
  const Packing shared(bounds, longest_row(rows));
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
    for_row_pieces(rows, cuts[part], cuts[part + 1], [&](int64_t start, int64_t from, int64_t to) {
      unpack(shared, keys + start, order + from, is_first != nullptr ? is_first + from : nullptr,
             to - from);
    });
  });
}

}  // namespace lamina
