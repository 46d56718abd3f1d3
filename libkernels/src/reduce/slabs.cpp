#include "reduce/slabs.hpp"

#include <algorithm>

#include "lamina/runtime.h"

namespace lamina {
namespace {

constexpr int64_t kElementsForAThread = 1 << 18;

}  // namespace

Array sliced(const Array& x, int32_t axis, const Slice& slice) {
  std::vector<Key> key(axis, Slice{});
  key.emplace_back(slice);
  return x.index(key);
}

std::vector<Array> by_slabs(const Array& x, const AxisSet& axes, const LaneFunction& compute) {
  if (!is_strided(x) || !is_number(tag_of(x)) || processor_of(x)) return compute(x);
  const std::span<const int64_t> shape = x.shape();
  const int64_t count = element_count(shape);
  const int64_t most = slab_size();
  int32_t dim = 0;
  while (dim < x.ndim() && (axes[dim] || shape[dim] == 1)) ++dim;
  if (count <= 2 * most || dim == x.ndim()) return compute(x);

  const int64_t step = std::max<int64_t>(most / (count / shape[dim]), 1);
  const auto kept_before =
      static_cast<int32_t>(std::count(axes.begin(), axes.begin() + dim, false));
  std::vector<Array> results;
  for (int64_t start = 0; start < shape[dim]; start += step) {
    const Slice slab{start, start + step};
    const std::vector<Array> parts = by_slabs(sliced(x, dim, slab), axes, compute);
    results.resize(parts.size());
    for (size_t i = 0; i < parts.size(); ++i) {
      const int32_t along = parts[i].ndim() == x.ndim() ? dim : kept_before;
      if (!results[i]) {
        Ints whole(parts[i].shape());
        whole[along] = shape[dim];
        results[i] = new_array(parts[i].dtype().get(), std::span<const int64_t>(whole));
      }
      sliced(results[i], along, slab).assign(parts[i]);
    }
  }
  return results;
}

int64_t slab_size() { return kElementsForAThread * lam_thread_limit(); }

void for_row_slabs(const Ranges& rows, const std::function<void(int64_t, const Ranges&)>& body) {
  const int64_t most = slab_size() / 2;
  for (int64_t first = 0, count = 0; first < rows.count; first += count) {
    count = std::min(most, rows.count - first);
    while (count > 1 && rows.at(first + count) - rows.at(first) > most) count -= count / 4 + 1;
    body(first, rows.some(first, count));
  }
}

Array values_of_slab(const Array& values, const Ranges& rows, int64_t first, const Ranges& some) {
  if (some.count == rows.count) return values;
  return values[Slice{rows.at(first), rows.at(first + some.count)}];
}

}  // namespace lamina
