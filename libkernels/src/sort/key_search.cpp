#include "sort/key_search.hpp"

#include <algorithm>

#include "sort/key_sort.hpp"

namespace lamina {
namespace {

constexpr int64_t kMostStored = 1 << 20;
/// A set may have a table of so many bytes, however few keys it has.
constexpr int64_t kFreeTableBytes = 1 << 23;

/// For each sought key, how many of the sorted ones are less, or with `right` not greater. Several
/// searches advance together and without branches, so that their cache misses overlap.
void search_keys(std::span<const int64_t> sorted, std::span<const int64_t> sought, bool right,
                 int64_t* places) {
  constexpr size_t kTogether = 16;
  for (size_t first = 0; first < sought.size(); first += kTogether) {
    const size_t count = std::min(kTogether, sought.size() - first);
    int64_t limits[kTogether] = {};
    int64_t lows[kTogether] = {};
    for (size_t i = 0; i < count; ++i) {
      limits[i] = sought[first + i] + (right && sought[first + i] < kGreatestKey<int64_t>);
    }
    for (auto left = std::ssize(sorted); left > 0; left /= 2) {
      const int64_t* const middle = sorted.data() + left / 2;
      const int64_t step = left - left / 2;
      for (size_t i = 0; i < kTogether; ++i)
        lows[i] += -int64_t{middle[lows[i]] < limits[i]} & step;
    }
    for (size_t i = 0; i < count; ++i) {
      const bool is_last = right && sought[first + i] == kGreatestKey<int64_t>;
      places[first + i] = is_last ? std::ssize(sorted) : lows[i];
    }
  }
}

}  // namespace

SortedKeys::SortedKeys(const Array& column, Tag tag, const int64_t* order)
    : maker_(column, tag),
      order_(order),
      present_(partition_point(maker_.size(), [&](int64_t rank) {
        return maker_.presence()(order != nullptr ? order[rank] : rank);
      })) {
  while (present_ / spacing_ > kMostStored) spacing_ *= 2;
  lasts_.resize(present_ / spacing_);
  for_spans(std::ssize(lasts_), 2, [&](int64_t begin, int64_t end) {
    for (int64_t ranks[kTile]; begin < end; begin += kTile) {
      const int64_t count = std::min(kTile, end - begin);
      for (int64_t i = 0; i < count; ++i) ranks[i] = (begin + i + 1) * spacing_ - 1;
      pick(std::span(ranks, count), &lasts_[begin]);
    }
  });
}

void SortedKeys::pick(std::span<int64_t> ranks, int64_t* keys) const {
  for (size_t i = 0; order_ != nullptr && i < ranks.size(); ++i) ranks[i] = order_[ranks[i]];
  maker_.pick(ranks, keys);
}

void SortedKeys::search(std::span<const int64_t> sought, bool right, int64_t* places) const {
  search_keys(lasts_, sought, right, places);
  if (spacing_ == 1) return;
  const size_t count = sought.size();
  for (size_t i = 0; i < count; ++i) places[i] *= spacing_;
  for (int64_t step = spacing_ / 2; step > 0; step /= 2) {
    int64_t ranks[kTile];
    int64_t keys[kTile];
    for (size_t i = 0; i < count; ++i) ranks[i] = std::min(places[i] + step, present_) - 1;
    pick({ranks, count}, keys);
    for (size_t i = 0; i < count; ++i) {
      const bool precedes = right ? keys[i] <= sought[i] : keys[i] < sought[i];
      places[i] = std::min(places[i] + (-int64_t{precedes} & step), present_);
    }
  }
}

KeySet::KeySet(const Array& column, Tag tag, int64_t sought) : keys_(column, tag) {
  int64_t* const keys = keys_.data();
  int64_t size = 0;
  for (int64_t i = 0, end = keys_.size(); i < end; ++i) {
    const int64_t key = keys[size] = keys[i];
    size += keys_.presence()(i) && !(is_float(tag) && key == keys_.nan_key());
  }
  if (size == 0) return;
  bounds_ = bounds_of(keys, size);
  if (bounds_.range() / 8 < static_cast<uint64_t>(size + std::min(sought, kFreeTableBytes / 8))) {
    const auto entries = static_cast<int64_t>(bounds_.range()) + 2;
    table_ = Scratch<bool>(entries);
    std::fill_n(table_.data(), entries, false);
    for (int64_t i = 0; i < size; ++i) table_[keys[i] - bounds_.least] = true;
    return;
  }
  sort_rows(keys, {1, size});
  size_ = std::unique(keys, keys + size) - keys;
}

void KeySet::find(std::span<const int64_t> sought, bool invert, bool* found) const {
  const int64_t* const sorted = keys_.data();
  if (const bool* const table = table_.data()) {
    const auto least = static_cast<uint64_t>(bounds_.least);
    const uint64_t outside = bounds_.range() + 1;
    for (const int64_t key : sought) *found++ = table[std::min(key - least, outside)] != invert;
  } else if (size_ == 0) {
    std::fill_n(found, sought.size(), invert);
  } else if (size_ <= kFew) {
    int64_t few[kFew];
    for (int64_t i = 0; i < kFew; ++i) few[i] = sorted[i % size_];
    for (const int64_t key : sought) {
      *found++ = ((key == few[0]) | (key == few[1]) | (key == few[2]) | (key == few[3]) |
                  (key == few[4]) | (key == few[5])) != invert;
    }
  } else {
    int64_t places[kTile];
    // Without the last key, every place is that of a key.
    search_keys({sorted, sorted + size_ - 1}, sought, false, places);
    for (size_t i = 0; i < sought.size(); ++i)
      found[i] = (sorted[places[i]] == sought[i]) != invert;
  }
}

}  // namespace lamina
