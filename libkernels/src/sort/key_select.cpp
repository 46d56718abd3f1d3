// The keys at a rank, found by sorting only those that a sample puts near it.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "sort/key_sort.hpp"
#include "sort/work.hpp"

namespace lamina {
namespace {

/// Two keys between which those near a rank very likely lie, going by a sample.
template <class K>
std::pair<K, K> bracket(const K* keys, int64_t count, int64_t rank) {
  const auto size = static_cast<int64_t>(std::pow(static_cast<double>(count), 2.0 / 3));
  const int64_t step = count / size;
  std::vector<K> sample(size);
  uint64_t state = 0;
  for (int64_t i = 0; i < size; ++i) {
    state = state * 6364136223846793005 + 1442695040888963407;  // breaks up periodic data
    sample[i] = keys[part_start(count, i, size) + static_cast<int64_t>(state >> 32) % step];
  }
  sort_rows(sample.data(), {1, size});
  const double share = static_cast<double>(rank) / static_cast<double>(count);
  const double expected = share * static_cast<double>(size);
  const double margin = 3.5 * std::sqrt(expected * (1 - share)) + 4;
  const auto low = static_cast<int64_t>(expected - margin);
  const auto high = static_cast<int64_t>(expected + margin);
  return {low > 0 ? sample[low] : kLeastKey<K>, high < size ? sample[high] : kGreatestKey<K>};
}

}  // namespace

template <class K>
void select_keys(const K* keys, int64_t count, int64_t rank, std::span<K> selected) {
  using U = std::make_unsigned_t<K>;
  constexpr int64_t kBlock = 1024;
  struct Part {
    int64_t below = 0;
    std::vector<K> between;
  };
  std::pair<K, K> limits{kLeastKey<K>, kGreatestKey<K>};
  if (count >= kLeastSelected) limits = bracket(keys, count, rank);
  // If the sample misled, the second round takes every key.
  for (;; limits = {kLeastKey<K>, kGreatestKey<K>}) {
    std::vector<Part> parts(part_count(count, 1));
    for_parts(count, std::ssize(parts), 1, [&](int64_t part, int64_t begin, int64_t end) {
      const K low = limits.first;
      const U range = static_cast<U>(limits.second) - static_cast<U>(low);
      int64_t below = 0;
      for (; begin < end; begin += kBlock) {
        K block[kBlock];
        int64_t kept = 0;
        for (const K key : std::span(keys + begin, std::min(kBlock, end - begin))) {
          block[kept] = key;
          kept += static_cast<U>(key) - static_cast<U>(low) <= range;
          below += key < low;
        }
        parts[part].between.insert(parts[part].between.end(), block, block + kept);
      }
      parts[part].below = below;
    });
    int64_t place = rank;
    int64_t size = 0;
    for (const Part& part : parts) {
      place -= part.below;
      size += std::ssize(part.between);
    }
    if (place < 0 || place + std::ssize(selected) > size) continue;
    const Scratch<K> between(size);
    K* next = between.data();
    for (const Part& part : parts) next = std::copy(part.between.begin(), part.between.end(), next);
    sort_rows(between.data(), {1, size});
    std::copy_n(between.data() + place, selected.size(), selected.begin());
    return;
  }
}

template void select_keys(const int32_t*, int64_t, int64_t, std::span<int32_t>);
template void select_keys(const int64_t*, int64_t, int64_t, std::span<int64_t>);

}  // namespace lamina
