#include "sort/key_sort.hpp"

#include <array>
#include <bit>
#include <numeric>

#include "sort/key_partition.hpp"
#include "sort/work.hpp"

namespace lamina {
namespace {

/// Neighbouring bins go through the network together, up to this length.
constexpr int64_t kRun = 32;
/// From this length on, a row is worth several threads.
constexpr int64_t kLeastSharedRow = 1 << 14;
/// The most keys in a second buffer.
constexpr int64_t kMostSpare = 1 << 21;
constexpr int64_t kNanosecondsEach = 8;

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
  using Row = ShortRow<K>;
  static constexpr int64_t kRows = kNetworkRows<K>;

  /// Lengths of one class differ by less than 4, or less than a quarter.
  static constexpr size_t class_of(int64_t length) {
    const auto last = static_cast<uint64_t>(length - 1);
    const int shift = static_cast<int>(std::bit_width(last | 16)) - 3;
    return 4 * (shift - 2) + (last >> shift);
  }
  static constexpr size_t kClasses = 16;
  static_assert(kLongestBatched == 16 << (kClasses / 4 - 1));

  void flush(size_t size_class) {
    sort(batches_[size_class], std::exchange(counts_[size_class], 0));
  }

  static void sort(const Row* rows, int64_t count) { key_loops<K>().sort_batch(rows, count); }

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

/// Moves the keys to the other buffer bin by bin, and leaves in `next` where each bin ends.
template <class K>
[[gnu::noinline]] void distribute(const Stretch<K>& stretch, Binning<K> binning, int64_t* next) {
  const K* const keys = stretch.keys;
  K* const other = stretch.other;
  const int64_t count = stretch.count;
  const auto move_by = [&](const auto& bin_of) {
    for (int64_t i = 0; i < count; ++i) ++next[bin_of(i)];
    std::exclusive_scan(next, next + binning.bins(), next, int64_t{0});
    for (int64_t i = 0; i < count; ++i) other[next[bin_of(i)]++] = keys[i];
  };
  // With few bins, neighbours often share a counter, which stalls unless its address is known
  // early.
  constexpr int64_t kFew = 2048;
  if (count > kFew) return move_by([&](int64_t i) { return binning(keys[i]); });
  uint32_t bins[kFew];
  key_loops<K>().find_bins(binning, keys, count, bins);
  move_by([&](int64_t i) { return bins[i]; });
}

/// Each level of the recursion takes four bits or more off the range of the keys.
template <class K>
void sort_alone(const Stretch<K>& stretch, Batches<K>& batches) {
  const auto [keys, other, home, count] = stretch;
  if (count <= kLongestBatched) return batches.add(keys, home, count);
  if (count <= key_loops<K>().longest_alone) return key_loops<K>().sort_row(keys, home, count);
  const Binning<K> binning(key_loops<K>().bounds(keys, count), count);
  if (binning.bins() == 1) {
    std::fill_n(home, count, binning.key_of(0));
    return;
  }
  std::vector<int64_t> starts(binning.bins() + 1);
  int64_t* const next = starts.data() + 1;
  if (binning.is_exact()) {
    for (int64_t i = 0; i < count; ++i) ++next[binning(keys[i])];
    K* place = home;
    for (int64_t bin = 0; bin < binning.bins(); ++bin) {
      place = std::fill_n(place, next[bin], binning.key_of(bin));
    }
    return;
  }
  distribute(stretch, binning, next);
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
  const KeyLoops<K>& loops = key_loops<K>();
  const int64_t longest_batched = rows.count >= kNetworkRows<K> ? kLongestBatched : 1;
  for_row_spans(rows, kNanosecondsEach, [&](int64_t first, int64_t last) {
    Batches<K> batches;
    Scratch<K> spare;
    int64_t room = 0;
    for (int64_t row = first; row < last; ++row) {
      K* const start = keys + rows.at(row);
      const int64_t length = rows.length(row);
      if (length <= longest_batched) {
        batches.add(start, start, length);
      } else if (length <= loops.longest_alone) {
        loops.sort_row(start, start, length);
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
