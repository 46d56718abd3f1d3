#include "sort/key_partition.hpp"

#include <array>

#include "sort/work.hpp"

namespace lamina {
namespace {

struct Span {
  int64_t begin;
  int64_t end;
};

/// It has no branch on the keys. Returns where the greater ones begin.
template <class K>
int64_t partition_alone(K* keys, Span span, K pivot) {
  int64_t middle = span.begin;
  for (int64_t i = span.begin; i < span.end; ++i) {
    const K key = keys[i];
    keys[i] = keys[middle];
    keys[middle] = key;
    middle += key <= pivot ? 1 : 0;
  }
  return middle;
}

/// Exchanges the keys of some spans with those of others, which are as many.
template <class K>
void exchange(K* keys, std::span<Span> ones, std::span<Span> others, int64_t total) {
  std::vector<std::pair<Span, int64_t>> swaps;
  while (!ones.empty()) {
    Span& one = ones[0];
    Span& other = others[0];
    const int64_t length = std::min(one.end - one.begin, other.end - other.begin);
    swaps.emplace_back(Span{one.begin, one.begin + length}, other.begin);
    if ((one.begin += length) == one.end) ones = ones.subspan(1);
    if ((other.begin += length) == other.end) others = others.subspan(1);
  }
  parallel_for(std::ssize(swaps), total, [&](int64_t i) {
    const auto [one, other] = swaps[i];
    std::swap_ranges(keys + one.begin, keys + one.end, keys + other);
  });
}

}  // namespace

template <class K>
int64_t partition_keys(K* keys, int64_t count, K pivot) {
  const int64_t parts = part_count(count, 1);
  std::vector<int64_t> middles(parts);
  for_parts(count, parts, 1, [&](int64_t part, int64_t begin, int64_t end) {
    middles[part] = partition_alone(keys, {begin, end}, pivot);
  });
  int64_t border = 0;
  for (int64_t part = 0; part < parts; ++part) {
    border += middles[part] - part_start(count, part, parts);
  }
  std::vector<Span> too_early;
  std::vector<Span> too_late;
  for (int64_t part = 0; part < parts; ++part) {
    const Span greater{middles[part], std::min(part_start(count, part + 1, parts), border)};
    const Span lesser{std::max(part_start(count, part, parts), border), middles[part]};
    if (greater.begin < greater.end) too_early.push_back(greater);
    if (lesser.begin < lesser.end) too_late.push_back(lesser);
  }
  exchange(keys, too_early, too_late, std::min(border, count - border));
  return border;
}

template <class K>
K sampled_median(const K* keys, int64_t count) {
  std::array<K, 255> sample{};
  for (int64_t i = 0; i < std::ssize(sample); ++i) {
    sample[i] = keys[part_start(count - 1, i, std::ssize(sample))];
  }
  std::ranges::nth_element(sample, sample.begin() + sample.size() / 2);
  return sample[sample.size() / 2];
}

template int64_t partition_keys(int32_t*, int64_t, int32_t);
template int64_t partition_keys(int64_t*, int64_t, int64_t);
template int32_t sampled_median(const int32_t*, int64_t);
template int64_t sampled_median(const int64_t*, int64_t);

}  // namespace lamina
