#include "sort/key_sort.hpp"

#include <array>
#include <bit>
#include <numeric>

#include "sort/key_partition.hpp"
#include "sort/work.hpp"

namespace lamina {
namespace {

/// The longest row for the network, if there are enough like it to fill the lanes, and if not.
constexpr int64_t kLongestBatched = 512;
constexpr int64_t kLongestAlone = 96;
/// Neighbouring bins go through the network together, up to this length.
constexpr int64_t kRun = 32;
constexpr int kMostBinBits = 11;
/// From this length on, a row is worth several threads.
constexpr int64_t kLeastSharedRow = 1 << 14;
/// The most keys in a second buffer.
constexpr int64_t kMostSpare = 1 << 21;
constexpr int64_t kNanosecondsEach = 8;

/// Maps keys to bins of equal width. It closes the gap around zero, which for floats is most of
/// their range.
template <class K>
class Binning {
  using U = std::make_unsigned_t<K>;

 public:
  Binning(const KeyBounds<K>& bounds, int64_t count) : least_(bounds.least) {
    if (bounds.least < 0 && bounds.greatest >= 0) {
      gap_ = bounds.least_unsigned - bounds.greatest_unsigned - 1;
      last_below_ = bounds.greatest_unsigned - least_;
    }
    const U range = bounds.range() - gap_;
    shift_ = std::max(0, width_of(range) - std::clamp(width_of(count) - 2, 4, kMostBinBits));
    bins_ = static_cast<int64_t>(range >> shift_) + 1;
  }

  int64_t bins() const { return bins_; }
  size_t operator()(K key) const {
    const auto is_above = static_cast<U>(~key >> (8 * sizeof(K) - 1));
    return (static_cast<U>(key) - least_ - (gap_ & is_above)) >> shift_;
  }
  /// Whether each bin has only one key, and which.
  bool is_exact() const { return shift_ == 0; }
  K key_of(int64_t bin) const {
    const auto distance = static_cast<U>(bin);
    return static_cast<K>(least_ + distance + (distance > last_below_ ? gap_ : 0));
  }

 private:
  U least_;
  U gap_ = 0;
  U last_below_ = 0;  // from the least key to the last before the gap
  int shift_;
  int64_t bins_;
};

/// Short rows, which wait until there are enough of about one length to fill the network.
template <class K>
class Batches {
 public:
  void add(const K* from, K* to, int64_t length) {
    if (length <= 1) {
      if (length == 1) *to = *from;
      return;
    }
    const size_t size_class = class_of(length);
    batches_[size_class][counts_[size_class]] = {from, to, length};
    if (++counts_[size_class] == kRows) flush(size_class);
  }

  void flush() {
    // What is left of one class may go with the next, at no cost if that has room.
    Row pending[2 * kRows];
    int64_t count = 0;
    for (size_t size_class = 0; size_class < kClasses; ++size_class) {
      count = std::copy_n(batches_[size_class], std::exchange(counts_[size_class], 0),
                          pending + count) -
              pending;
      if (count < kRows) continue;
      sort(pending, kRows);
      count = std::copy(pending + kRows, pending + count, pending) - pending;
    }
    if (count > 0) sort(pending, count);
  }

 private:
  struct Row {
    const K* from;
    K* to;
    int64_t length;
  };
  static constexpr int64_t kRows = kNetworkRows<K>;

  /// Lengths of one class differ by less than 4, or less than a quarter.
  static constexpr size_t class_of(int64_t length) {
    const auto last = static_cast<uint64_t>(length - 1);
    const int shift = static_cast<int>(std::bit_width(last | 16)) - 3;
    return 4 * (shift - 2) + (last >> shift);
  }
  static constexpr size_t kClasses = 24;
  static_assert(kLongestBatched == 16 << (kClasses / 4 - 1));

  void flush(size_t size_class) {
    sort(batches_[size_class], std::exchange(counts_[size_class], 0));
  }

  static void sort(const Row* rows, int64_t count) {
    alignas(64) K lanes[kLongestBatched * kRows];
    int64_t shortest = count == kRows ? kLongestBatched : 0;
    int64_t longest = 0;
    const K* from[kRows];
    K* to[kRows];
    for (int64_t r = 0; r < count; ++r) {
      shortest = std::min(shortest, rows[r].length);
      longest = std::max(longest, rows[r].length);
      from[r] = rows[r].from;
      to[r] = rows[r].to;
    }
    for (int64_t i = 0; i < shortest; ++i) {
      for (int64_t r = 0; r < kRows; ++r) lanes[i * kRows + r] = from[r][i];
    }
    // Lengths are unpredictable, so the ends of rows are moved without branching on them.
    if (count < kRows) std::fill(lanes, lanes + longest * kRows, kGreatestKey<K>);
    for (int64_t r = 0; r < count; ++r) {
      const int64_t last = rows[r].length - 1;
      for (int64_t i = shortest; i < longest; ++i) {
        lanes[i * kRows + r] = kGreatestKey<K>;
        lanes[std::min(i, last) * kRows + r] = from[r][std::min(i, last)];
      }
    }
    key_loops<K>().network(lanes, longest);
    for (int64_t i = 0; i < shortest; ++i) {
      for (int64_t r = 0; r < kRows; ++r) to[r][i] = lanes[i * kRows + r];
    }
    for (int64_t r = 0; r < count; ++r) {
      const int64_t last = rows[r].length - 1;
      for (int64_t i = shortest; i < longest; ++i) {
        to[r][std::min(i, last)] = lanes[std::min(i, last) * kRows + r];
      }
    }
  }

  Row batches_[kClasses][kRows];
  std::array<int64_t, kClasses> counts_{};
};

/// Keys in one of two buffers of the same size. They end up in `home`, which is either.
template <class K>
struct Stretch {
  K* keys;
  K* other;
  K* home;
  int64_t count;

  /// A part of it, after the keys have been distributed to the other buffer.
  Stretch moved(int64_t begin, int64_t end) const {
    return {other + begin, keys + begin, home + begin, end - begin};
  }
};

template <class K>
void sort_alone(const Stretch<K>& stretch, Batches<K>& batches);

/// Sorts the bins that lie between these starts.
template <class K>
void sort_bins(const Stretch<K>& stretch, std::span<const int64_t> starts, Batches<K>& batches) {
  // Cuts come before the bin that would make a run too long.
  std::vector<int64_t> cuts(starts.size() + 1);
  size_t count = 0;
  int64_t begin = starts[0];
  for (size_t bin = 0; bin + 1 < starts.size(); ++bin) {
    const bool is_cut = starts[bin + 1] - begin > kRun;
    cuts[count] = begin;
    count += is_cut;
    begin = is_cut ? starts[bin] : begin;
  }
  cuts[count++] = begin;
  cuts[count] = starts.back();
  for (size_t run = 0; run < count; ++run) {
    sort_alone(stretch.moved(cuts[run], cuts[run + 1]), batches);
  }
}

/// Each level of the recursion takes four bits or more off the range of the keys.
template <class K>
void sort_alone(const Stretch<K>& stretch, Batches<K>& batches) {
  const auto [keys, other, home, count] = stretch;
  if (count <= kLongestAlone) return batches.add(keys, home, count);
  const Binning<K> binning(key_loops<K>().bounds(keys, count), count);
  if (binning.bins() == 1) {
    std::fill_n(home, count, binning.key_of(0));
    return;
  }
  std::vector<int64_t> starts(binning.bins() + 1);
  int64_t* const next = starts.data() + 1;
  for (int64_t i = 0; i < count; ++i) ++next[binning(keys[i])];
  if (binning.is_exact()) {
    K* place = home;
    for (int64_t bin = 0; bin < binning.bins(); ++bin) {
      place = std::fill_n(place, next[bin], binning.key_of(bin));
    }
    return;
  }
  std::exclusive_scan(next, next + binning.bins(), next, int64_t{0});
  for (int64_t i = 0; i < count; ++i) {
    const K key = keys[i];
    other[next[binning(key)]++] = key;
  }
  sort_bins<K>(stretch, starts, batches);
}

/// The length from which a row would keep one thread busy while the others had run out of work.
int64_t least_shared(int64_t total) {
  return std::clamp(total / (4 * int64_t{lam_thread_limit()}), kLeastSharedRow, kMostSpare);
}

template <class K>
void sort_shared(const Stretch<K>& stretch) {
  const Binning<K> binning(bounds_of(stretch.keys, stretch.count), stretch.count);
  const auto bin_of = [binning, keys = stretch.keys](int64_t i) { return binning(keys[i]); };
  const Tally tally(stretch.count, binning.bins(), bin_of);
  const std::span<const int64_t> starts = tally.starts();
  const Ranges bins{binning.bins(), 1, starts.data()};
  if (binning.is_exact()) {
    for_row_spans(bins, 1, [&](int64_t first, int64_t last) {
      for (int64_t bin = first; bin < last; ++bin) {
        std::fill_n(stretch.home + starts[bin], bins.length(bin), binning.key_of(bin));
      }
    });
    return;
  }
  const int64_t shared = least_shared(stretch.count);
  tally.scatter(stretch.other, bin_of, [keys = stretch.keys](int64_t i) { return keys[i]; });
  for_row_spans(bins, kNanosecondsEach, [&](int64_t first, int64_t last) {
    Batches<K> batches;
    for (int64_t bin = first; bin < last; ++bin) {
      if (bins.length(bin) < shared) continue;
      sort_bins(stretch, starts.subspan(first, bin - first + 1), batches);
      first = bin + 1;
    }
    sort_bins(stretch, starts.subspan(first, last - first + 1), batches);
    batches.flush();
  });
  for (int64_t bin = 0; bin < bins.count; ++bin) {
    if (bins.length(bin) >= shared) {
      sort_shared(stretch.moved(starts[bin], starts[bin + 1]));
    }
  }
}

/// Parts a row in place until the pieces fit the second buffer. After a sample that has misled, the
/// range of the keys is halved instead, which bounds the depth on any input.
template <class K>
void sort_long(K* keys, int64_t count, K* spare, bool trusts_sample = true) {
  if (count <= kMostSpare) {
    if (count > 1) sort_shared<K>({keys, spare, keys, count});
    return;
  }
  K pivot = sampled_median(keys, count);
  if (!trusts_sample) {
    const KeyBounds<K> bounds = bounds_of(keys, count);
    if (bounds.range() == 0) return;
    pivot = std::midpoint(bounds.least, bounds.greatest);
  }
  const int64_t border = partition_keys(keys, count, pivot);
  const bool is_even = std::min(border, count - border) > count / 8;
  sort_long(keys, border, spare, is_even || !trusts_sample);
  sort_long(keys + border, count - border, spare, is_even || !trusts_sample);
}

/// Deals with a row that is in order or in reverse order, and says whether it was.
template <class K>
bool sort_monotone(K* keys, int64_t count) {
  if (std::is_sorted(keys, keys + count)) return true;
  if (!std::is_sorted(keys, keys + count, std::greater<K>())) return false;
  std::reverse(keys, keys + count);
  return true;
}

}  // namespace

template <class K>
KeyBounds<K> bounds_of(const K* keys, int64_t count) {
  if (count < kLeastSharedRow) return key_loops<K>().bounds(keys, count);
  std::vector<KeyBounds<K>> parts(part_count(count, 1));
  for_parts(count, std::ssize(parts), 1, [&](int64_t part, int64_t begin, int64_t end) {
    parts[part] = key_loops<K>().bounds(keys + begin, end - begin);
  });
  for (const KeyBounds<K>& part : parts) parts[0].merge(part);
  return parts[0];
}

template <class K>
void sort_rows(K* keys, const Ranges& rows) {
  const int64_t shared = least_shared(rows.total());
  const int64_t longest_batched = rows.count >= kNetworkRows<K> ? kLongestBatched : kLongestAlone;
  for_row_spans(rows, kNanosecondsEach, [&](int64_t first, int64_t last) {
    Batches<K> batches;
    Scratch<K> spare;
    int64_t room = 0;
    for (int64_t row = first; row < last; ++row) {
      K* const start = keys + rows.at(row);
      const int64_t length = rows.length(row);
      if (length <= longest_batched) {
        batches.add(start, start, length);
      } else if (length < shared && !sort_monotone(start, length)) {
        if (length > room) spare = Scratch<K>(room = length);
        sort_alone<K>({start, spare.data(), start, length}, batches);
        batches.flush();
      }
    }
    batches.flush();
  });
  if (longest_row(rows) < shared) return;
  for (int64_t row = 0; row < rows.count; ++row) {
    K* const start = keys + rows.at(row);
    const int64_t length = rows.length(row);
    if (length < shared || sort_monotone(start, length)) continue;
    if (length > kMostSpare && Binning<K>(bounds_of(start, length), length).is_exact()) {
      sort_shared<K>({start, nullptr, start, length});  // which only counts
    } else {
      sort_long(start, length, Scratch<K>(std::min(length, kMostSpare)).data());
    }
  }
}

template KeyBounds<int64_t> bounds_of(const int64_t*, int64_t);
template void sort_rows(int32_t*, const Ranges&);
template void sort_rows(int64_t*, const Ranges&);

}  // namespace lamina
