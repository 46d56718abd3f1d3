#include "sort/groups.hpp"

#include <atomic>
#include <bit>
#include <functional>

#include "select/gather.hpp"
#include "sort/key_sort.hpp"
#include "sort/keys.hpp"
#include "sort/text_sort.hpp"

namespace lamina {
namespace {

/// With more keys than this, tables and bins no longer stay in the caches.
constexpr int64_t kMostBins = 1 << 17;
constexpr int64_t kLeastHashed = 256;

uint64_t mix(uint64_t bits) { return (bits ^ bits >> 32) * 0x9E3779B97F4A7C15; }

struct IntegerSource {
  using Key = int64_t;

  Key key(int64_t i) const { return keys[i]; }
  static uint64_t hash(Key value) { return mix(mix(value)); }
  static bool equal(Key left, Key right) { return left == right; }

  const int64_t* keys;
};

struct TextSource {
  using Key = SlotWords;

  /// A missing value is a slot of the size -1.
  Key key(int64_t i) const {
    Key words{~uint64_t{0}, 0};
    if (texts.present(i)) std::memcpy(&words, texts.slot(i), sizeof words);
    return words;
  }
  uint64_t hash(Key words) const {
    if (words.is_inline()) return mix(mix(words.head) + words.tail);
    return mix(std::hash<std::string_view>()(texts.blocks(&words)));
  }
  bool equal(Key left, Key right) const {
    if (left.head != right.head) return false;
    return left.tail == right.tail ||
           (!left.is_inline() && texts.blocks(&left) == texts.blocks(&right));
  }

  Texts texts;
};

constexpr uint32_t kEmpty = ~uint32_t{0};

template <class Key>
struct TableEntry {
  Key key{};
  uint32_t number = kEmpty;
};

/// Numbers the distinct keys of some items as they first appear, whose positions go to `firsts`.
/// Gives up, and returns false, if there are many, or if they collide more than chance would have
/// it.
template <class Source>
bool number_keys(const Source& source, int64_t begin, int64_t end, uint32_t* numbers,
                 std::vector<int64_t>& firsts) {
  // If so many items in a row nearly all differ, there are more keys than bins.
  constexpr int64_t kTrial = 8192;
  using Entry = TableEntry<typename Source::Key>;
  const int64_t most = std::min(kMostBins, (end - begin) / 4);
  int64_t probes = 0;
  std::vector<Entry> table;
  int64_t i = begin;
  for (int bits = 8; i < end; bits += 2) {
    const size_t mask = (size_t{1} << bits) - 1;
    const std::vector<Entry> old = std::exchange(table, std::vector<Entry>(mask + 1));
    Entry* const entries = table.data();
    const auto find = [&](const auto& key) {
      size_t slot = source.hash(key) >> (64 - bits);
      for (; entries[slot].number != kEmpty && !source.equal(entries[slot].key, key); ++probes) {
        slot = (slot + 1) & mask;
      }
      return entries + slot;
    };
    for (const Entry& entry : old) {
      if (entry.number != kEmpty) *find(entry.key) = entry;
    }
    // A small table is kept sparse, since each collision is a mispredicted branch.
    const auto room = static_cast<int64_t>(mask + 1) / (bits <= 14 ? 16 : 2);
    for (; i < end; ++i) {
      const auto key = source.key(i);
      Entry* const entry = find(key);
      if (probes > 4 * (i - begin) + 1024) return false;
      if (entry->number == kEmpty) {
        const int64_t known = std::ssize(firsts);
        if (known == most || (known == kTrial && i - begin < kTrial + kTrial / 64)) return false;
        if (known == room) break;
        *entry = {key, static_cast<uint32_t>(known)};
        firsts.push_back(i);
      }
      numbers[i] = entry->number;
    }
  }
  return true;
}

}  // namespace

Groups Groups::of(const Array& items, bool nans_apart) {
  if (items.ndim() == 1 && is_text(tag_of(items))) return of_column(as_slots(plain(items)));
  return of_column(order_keys(items, {.nans_apart = nans_apart}));
}

Groups Groups::of_column(const Array& column) {
  Groups groups(column.shape()[0]);
  const auto* const keys = data_of<const int64_t>(column);
  const bool is_done = groups.size_ >= kLeastHashed &&
                       (is_text(tag_of(column))
                            ? groups.hash(column, TextSource{Texts(column)})
                            : groups.count_keys(keys) || groups.hash(column, IntegerSource{keys}));
  if (!is_done) groups.sort(column);
  return groups;
}

/// Keys that lie close together are their own bins.
bool Groups::count_keys(const int64_t* keys) {
  const auto limit = static_cast<uint64_t>(std::min(kMostBins, size_));
  if (key_loops<int64_t>().bounds(keys, kLeastHashed).range() >= limit) return false;
  const KeyBounds<int64_t> bounds = bounds_of(keys, size_);
  if (bounds.range() >= limit) return false;
  bins_ = Scratch<uint32_t>(size_);
  for_spans(size_, 1,
            [keys, least = bounds.least, bins = bins_.data()](int64_t begin, int64_t end) {
              for (int64_t i = begin; i < end; ++i)
                bins[i] = static_cast<uint32_t>(keys[i] - least);
            });
  tally(static_cast<int64_t>(bounds.range()) + 1);
  return true;
}

template <class Source>
bool Groups::hash(const Array& column, const Source& source) {
  const int64_t parts = std::clamp<int64_t>(size_ >> 15, 1, std::min(lam_thread_limit(), 16));
  const Scratch<uint32_t> numbers(size_);
  std::vector<std::vector<int64_t>> firsts(parts);
  std::atomic<bool> succeeds = true;
  for_parts(size_, parts, 4, [&](int64_t part, int64_t begin, int64_t end) {
    if (succeeds && !number_keys(source, begin, end, numbers.data(), firsts[part]))
      succeeds = false;
  });
  if (!succeeds) return false;

  // Sorting what each part found also tells which of those are the same.
  std::vector<int64_t> found;
  std::vector<size_t> starts;
  for (const std::vector<int64_t>& part : firsts) {
    starts.push_back(found.size());
    found.insert(found.end(), part.begin(), part.end());
  }
  Groups distinct(std::ssize(found));
  distinct.sort(gather(column, Picks::listed(std::span<const int64_t>(found))));
  const Array ranks = distinct.inverse();
  for_parts(size_, parts, 1, [&](int64_t part, int64_t begin, int64_t end) {
    const int64_t* const rank = data_of<int64_t>(ranks) + starts[part];
    uint32_t* const bins = numbers.data();
    for (int64_t i = begin; i < end; ++i) bins[i] = static_cast<uint32_t>(rank[bins[i]]);
  });
  bins_ = numbers;
  tally(distinct.count());
  return true;
}

void Groups::tally(int64_t bins) {
  tally_ = Tally(size_, bins, [of = bins_.data()](int64_t i) { return of[i]; });
  std::vector<int64_t> starts = tally_.starts();
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  offsets_ = make_offsets(std::ssize(starts) - 1, [&](int64_t* offsets) {
    std::copy(starts.begin(), starts.end(), offsets);
  });
}

void Groups::sort(const Array& column) {
  order_ = Scratch<int64_t>(size_);
  const Scratch<uint8_t> marks(size_);
  const uint8_t* const is_first = marks.data();
  if (is_text(tag_of(column))) {
    argsort_texts(Texts(column), size_, order_.data(), marks.data());
  } else {
    argsort_rows(data_of<const int64_t>(column), {1, size_}, order_.data(), marks.data());
  }
  offsets_ = make_offsets(std::count(is_first, is_first + size_, 1), [&](int64_t* offsets) {
    for (int64_t i = 0, size = size_; i < size; ++i) {
      *offsets = i;
      offsets += is_first[i];
    }
    *offsets = size_;
  });
}

Array Groups::sizes() const {
  Array sizes = new_positions(count());
  const std::span<const int64_t> offsets = offsets_of(offsets_);
  std::transform(offsets.begin() + 1, offsets.end(), offsets.begin(), data_of<int64_t>(sizes),
                 std::minus<>());
  return sizes;
}

Array Groups::firsts() const {
  Array firsts = new_positions(count());
  auto* const first = data_of<int64_t>(firsts);
  if (order_) {
    const int64_t* const offsets = offsets_of(offsets_).data();
    for_spans(count(), 1, [&](int64_t begin, int64_t end) {
      for (int64_t group = begin; group < end; ++group) first[group] = order_[offsets[group]];
    });
    return firsts;
  }
  std::vector<int64_t> of_bin(tally_.starts().size() - 1, -1);
  for (int64_t i = 0, left = count(); left > 0; ++i) {
    if (of_bin[bins_[i]] >= 0) continue;
    of_bin[bins_[i]] = i;
    --left;
  }
  std::remove_copy(of_bin.begin(), of_bin.end(), first, -1);
  return firsts;
}

Array Groups::inverse() const {
  Array inverse = new_positions(size_);
  auto* const groups = data_of<int64_t>(inverse);
  if (order_) {
    const int64_t* const offsets = offsets_of(offsets_).data();
    for_row_spans({count(), 1, offsets}, 4, [&](int64_t first, int64_t last) {
      for (int64_t i = offsets[first], group = first; i < offsets[last]; ++i) {
        group += i == offsets[group + 1];
        groups[order_[i]] = group;
      }
    });
    return inverse;
  }
  const std::vector<int64_t>& starts = tally_.starts();
  std::vector<int64_t> of_bin(starts.size());
  for (size_t bin = 1; bin < starts.size(); ++bin) {
    of_bin[bin] = of_bin[bin - 1] + (starts[bin] > starts[bin - 1]);
  }
  for_spans(size_, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) groups[i] = of_bin[bins_[i]];
  });
  return inverse;
}

template <class T>
void Groups::scatter(T* out, auto value_of) const {
  tally_.scatter(out, [of = bins_.data()](int64_t i) { return of[i]; }, value_of);
}

Array Groups::arrange(const Array& items) const {
  const auto take = [&](const Scratch<int64_t>& order) {
    return gather(items, Picks::listed(std::span<const int64_t>(order.data(), size_)));
  };
  if (order_) return take(order_);
  const Tag tag = tag_of(items);
  if (items.ndim() != 1 || !is_number(tag) || (size_of(tag) != 4 && size_of(tag) != 8)) {
    const Scratch<int64_t> order(size_);
    scatter(order.data(), [](int64_t i) { return i; });
    return take(order);
  }
  // The commonest values go straight to their places, so that they are read in order and once.
  const Array values = plain(items);
  Array result = new_array(values.dtype().with_optional(false).get(), {size_});
  const auto move = [&]<class Word>(Word* out) {
    scatter(out, [data = data_of<std::byte>(values), stride = values.strides()[0]](int64_t i) {
      Word word;
      std::memcpy(&word, data + i * stride, sizeof word);
      return word;
    });
  };
  size_of(tag) == 8 ? move(data_of<uint64_t>(result)) : move(data_of<uint32_t>(result));
  const Validity bits = validity(values);
  if (!bits.bitmap) return result;
  const Scratch<bool> present(size_ + kTileSlack);
  std::fill_n(present.data() + size_, kTileSlack, false);
  scatter(present.data(), [bitmap = bits.bitmap.data<uint8_t>(), offset = bits.offset](int64_t i) {
    return is_set(bitmap, offset + i);
  });
  Block bitmap = Block::allocate(size_ / 8 + kTileSlack);
  tile_loops().pack(bitmap.data<uint64_t>(), reinterpret_cast<uint8_t*>(present.data()), size_);
  return with_validity(result, {std::move(bitmap), 0});
}

}  // namespace lamina
