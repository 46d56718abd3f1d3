#include "sort/text_sort.hpp"

#include <numeric>

#include "sort/key_sort.hpp"
#include "sort/work.hpp"

namespace lamina {
namespace {

/// A key has so many bytes of a string, and then how many there were, or one more if it goes on.
constexpr size_t kKeyBytes = 7;

int64_t key_of(std::string_view text) {
  uint64_t key = 0;
  if (text.size() > kKeyBytes) {
    for (size_t i = 0; i <= kKeyBytes; ++i) key = key << 8 | static_cast<uint8_t>(text[i]);
    key = (key & ~uint64_t{0xFF}) | (kKeyBytes + 1);
  } else {
    for (size_t i = 0; i < text.size(); ++i) {
      key |= uint64_t{static_cast<uint8_t>(text[i])} << (56 - 8 * i);
    }
    key |= text.size();
  }
  return static_cast<int64_t>(key) ^ kLeastKey<int64_t>;
}

bool goes_on(int64_t key) { return (key & 0xFF) == kKeyBytes + 1; }

/// Strings whose first `depth` bytes are the same, from `start` on in the order.
struct Tie {
  int64_t start;
  size_t depth;
};

/// Skips what else they have in common, a step at a time so that none is read far past that.
size_t skip_common(const Texts& texts, std::span<const int64_t> tied, size_t depth) {
  constexpr size_t kStep = 128;
  for (;;) {
    std::string_view common = texts[tied[0]].substr(depth, kStep);
    for (const int64_t position : tied.subspan(1)) {
      const std::string_view text = texts[position].substr(depth, common.size());
      if (text == common) continue;
      common = text.substr(
          0, std::mismatch(text.begin(), text.end(), common.begin()).first - text.begin());
      if (common.empty()) break;
    }
    depth += common.size();
    if (common.size() < kStep) return depth;
  }
}

}  // namespace

void argsort_texts(const Texts& texts, int64_t count, int64_t* order, uint8_t* is_first) {
  const Scratch<int64_t> keys(count);
  for_spans(count, 5, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      keys[i] = texts.present(i) ? key_of(texts[i]) : kGreatestKey<int64_t>;
    }
  });
  argsort_rows(keys.data(), {1, count}, order, is_first);

  // Each round sorts all ties at once, as the rows of one array, by their next bytes.
  std::vector<Tie> ties{{0, 0}};
  std::vector<int64_t> offsets{0, count};
  Scratch<int64_t> moves;
  Scratch<uint8_t> marks;
  for (const int64_t* sorted = order;; sorted = moves.data()) {
    std::vector<Tie> next_ties;
    std::vector<int64_t> next_offsets{0};
    for (size_t row = 0; row < ties.size(); ++row) {
      const auto [start, depth] = ties[row];
      const int64_t length = offsets[row + 1] - offsets[row];
      for (int64_t first = 0, last = 0; first < length; first = last) {
        for (++last; last < length && is_first[start + last] == 0;) ++last;
        if (last - first > 1 && goes_on(keys[offsets[row] + sorted[offsets[row] + first]])) {
          next_ties.push_back({start + first, depth + kKeyBytes});
          next_offsets.push_back(next_offsets.back() + last - first);
        }
      }
    }
    if (next_ties.empty()) return;
    ties = std::move(next_ties);
    offsets = std::move(next_offsets);
    const Ranges rows{std::ssize(ties), 1, offsets.data()};
    const Scratch<int64_t> before(rows.total());
    moves = Scratch<int64_t>(rows.total());
    marks = Scratch<uint8_t>(rows.total());
    for_row_spans(rows, 20, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row) {
        const std::span tied(order + ties[row].start, rows.length(row));
        const size_t depth = ties[row].depth = skip_common(texts, tied, ties[row].depth);
        int64_t i = offsets[row];
        for (const int64_t position : tied) {
          before[i] = position;
          keys[i++] = key_of(texts[position].substr(depth));
        }
      }
    });
    argsort_rows(keys.data(), rows, moves.data(), marks.data());
    for_row_spans(rows, 2, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row) {
        for (int64_t i = offsets[row], to = ties[row].start; i < offsets[row + 1]; ++i, ++to) {
          order[to] = before[offsets[row] + moves[i]];
          is_first[to] = marks[i];
        }
      }
    });
  }
}

}  // namespace lamina
