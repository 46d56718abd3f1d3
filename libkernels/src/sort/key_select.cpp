// The keys at a rank, found by sorting only those that a sample puts near it.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "sort/key_sort.hpp"
#include "sort/work.hpp"

namespace lamina {
namespace {

/// Some keys in order, one from each of as many equal stretches.
template <class K>
std::vector<K> sample_of(const KeyMaker<K>& maker, int64_t start, int64_t count) {
  const auto size = static_cast<int64_t>(std::pow(static_cast<double>(count), 2.0 / 3));
  const int64_t step = count / size;
  std::vector<K> sample(size);
  uint64_t state = 0;
  for (int64_t first = 0; first < size; first += kTile) {
    int64_t tile[kTile];
    const std::span positions(tile, std::min(kTile, size - first));
    for (int64_t i = first; int64_t& position : positions) {
      state = state * 6364136223846793005 + 1442695040888963407;  // breaks up periodic data
      position = start + part_start(count, i++, size) + static_cast<int64_t>(state >> 32) % step;
    }
    maker.pick(positions, &sample[first]);
  }
  sort_rows(sample.data(), {1, size});
  return sample;
}

/// Two keys between which those near a share of all lie, unless the sample is off by so many
/// standard deviations.
template <class K>
std::pair<K, K> bracket(std::span<const K> sample, double share, double deviations) {
  const auto size = static_cast<double>(sample.size());
  const double expected = share * size;
  const double margin = deviations * (std::sqrt(expected * (1 - share)) + 1.2);
  return {
      expected - margin >= 1 ? sample[static_cast<size_t>(expected - margin)] : kLeastKey<K>,
      expected + margin < size ? sample[static_cast<size_t>(expected + margin)] : kGreatestKey<K>};
}

/// How some keys lie about two limits. Those that equal one may be most, so they are only counted.
template <class K>
struct Census {
  void add(std::span<const K> keys, K low, K high) {
    using U = std::make_unsigned_t<K>;
    const U range = static_cast<U>(high) - static_cast<U>(low);
    K near[kTile];
    int64_t kept = 0;
    int64_t lesser = 0;
    for (const K key : keys) {
      near[kept] = key;
      kept += static_cast<U>(key) - static_cast<U>(low) <= range;
      lesser += key < low;
    }
    int64_t inside = 0;
    int64_t lows = 0;
    for (const K key : std::span(near, kept)) {
      near[inside] = key;
      inside += key != low && key != high;
      lows += key == low;
    }
    below += lesser;
    at_low += lows;
    at_high += kept - inside - lows;
    between.insert(between.end(), near, near + inside);
  }

  void merge(const Census& other) {
    below += other.below;
    at_low += other.at_low;
    at_high += other.at_high;
    seen |= other.seen;
    between.insert(between.end(), other.between.begin(), other.between.end());
  }

  int64_t below = 0;
  int64_t at_low = 0;
  int64_t at_high = 0;
  uint32_t seen = 0;
  std::vector<K> between;
};

}  // namespace

template <class K>
uint32_t select_keys(const KeyMaker<K>& maker, int64_t start, int64_t count, int64_t rank,
                     std::span<K> selected) {
  const std::vector<K> sample =
      count >= kLeastSelected ? sample_of(maker, start, count) : std::vector<K>();
  const double share = static_cast<double>(rank) / static_cast<double>(count);
  // If the sample misled, the next round takes more keys, and in the end all.
  for (double deviations = 3.5;; deviations *= 4) {
    const std::pair<K, K> limits = bracket<K>(sample, share, deviations);
    std::vector<Census<K>> parts(part_count(count, 1));
    for_parts(count, std::ssize(parts), 1, [&](int64_t part, int64_t begin, int64_t end) {
      Census<K> own;
      own.seen = maker.for_tiles(start + begin, start + end, [&](int64_t, std::span<const K> keys) {
        own.add(keys, limits.first, limits.second);
      });
      parts[part] = std::move(own);
    });
    Census<K>& all = parts[0];
    for (const Census<K>& part : std::span(parts).subspan(1)) all.merge(part);
    const int64_t size = std::ssize(all.between);
    int64_t place = rank - all.below - all.at_low;
    if (rank < all.below || place + std::ssize(selected) > size + all.at_high) continue;
    sort_rows(all.between.data(), {1, size});
    for (K& key : selected) {
      key = place < 0 ? limits.first : place < size ? all.between[place] : limits.second;
      ++place;
    }
    return all.seen;
  }
}

template uint32_t select_keys(const KeyMaker<int32_t>&, int64_t, int64_t, int64_t,
                              std::span<int32_t>);
template uint32_t select_keys(const KeyMaker<int64_t>&, int64_t, int64_t, int64_t,
                              std::span<int64_t>);

}  // namespace lamina
