#include "engine/nested.hpp"

#include <algorithm>

#include "engine/tiles.hpp"
#include "lamina/strided.h"
#include "lamina/support/checked.hpp"
#include "registry/call.hpp"

namespace lamina {
namespace {

/// Gives the first `count` dimensions, which are fixed, these extents in their place.
Array regroup(const Array& array, size_t count, Ints extents) {
  const std::span<const int64_t> shape = array.shape();
  if (std::equal(extents.begin(), extents.end(), shape.begin(), shape.begin() + count))
    return array;
  for (size_t dim = count; dim < shape.size() && shape[dim] != LAM_RAGGED; ++dim) {
    extents.push_back(shape[dim]);
  }
  return array.reshape(std::span<const int64_t>(extents), LAM_RESHAPE_MAY_COPY);
}

}  // namespace

Level::Level(Array offsets, Validity validity)
    : rows_(offsets.shape()[0] - 1),
      extent_(LAM_RAGGED),
      offsets_(std::move(offsets)),
      bounds_(offsets_of(offsets_).data()),
      validity_(std::move(validity)) {}

bool Level::present(int64_t row) const {
  return !optional() || is_set(validity_.bitmap.data<uint8_t>(), validity_.offset + row);
}

int64_t Level::row_of(int64_t item) const {
  if (!ragged()) return item / extent_;
  return std::upper_bound(bounds_, bounds_ + rows_, item + bounds_[0]) - bounds_ - 1;
}

Level Level::detached() const {
  if (!optional()) return *this;
  Block bitmap = Block::allocate(ceil_div(rows_, 64) * 8);
  lam_bits_read(bitmap.data<uint64_t>(), validity_.bitmap.data(), validity_.offset, 1, rows_);
  return Level(offsets_, {std::move(bitmap), 0});
}

int32_t ragged_depth(const Array& array) {
  const std::span<const int64_t> shape = array.shape();
  return static_cast<int32_t>(shape.rend() - std::find(shape.rbegin(), shape.rend(), LAM_RAGGED));
}

Nested split(const Array& array, int32_t depth) {
  Nested nested{{}, array};
  if (depth == 0) return nested;
  nested.levels.reserve(depth);
  int64_t rows = 1;
  size_t leading = 0;  // the dimensions of `values` over which those rows lie
  for (const int64_t extent : array.shape().first(depth)) {
    if (extent == LAM_RAGGED) {
      Validity lists = validity(nested.values);
      Unnested parts = unnest(nested.values);
      rows = nested.levels.emplace_back(std::move(parts.offsets), std::move(lists)).items();
      nested.values = plain(parts.values);
      leading = 1;
    } else {
      nested.levels.emplace_back(rows, extent);
      rows = checked_mul(rows, extent);
      ++leading;
    }
  }
  nested.values = regroup(nested.values, leading, {rows});
  return nested;
}

Array join(std::span<const Level> levels, Array values) {
  Ints extents;  // of the fixed levels that the values do not show yet
  const auto unfold = [&](Ints outer) {
    while (!extents.empty()) {
      outer.push_back(extents.back());
      extents.pop_back();
    }
    return regroup(values, 1, outer);
  };
  if (levels.empty()) return values;
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    if (level->ragged()) {
      values = with_validity(nest(level->offsets(), unfold({level->items()})), level->validity());
    } else {
      extents.push_back(level->extent());
    }
  }
  return levels[0].ragged() ? plain(unfold({})) : unfold({});
}

Array offsets_of_lists(const Array& rows) {
  if (rows.ndim() >= LAM_MAX_DIMS) return unnest(rows, LAM_UNNEST_KEEP_HIDDEN).offsets;
  // Items without elements are all that has to be packed.
  const Array hollow = rows(Slice{}, Slice{}, new_axis)(Slice{}, Slice{}, Slice{0, 0});
  return unnest(hollow, LAM_UNNEST_KEEP_HIDDEN).offsets;
}

std::string describe_item(std::span<const Level> levels, int64_t item) {
  std::string text;
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    const int64_t row = level->row_of(item);
    text.insert(0, fmt::format("[{}]", item - level->start(row)));
    item = row;
  }
  return text;
}

}  // namespace lamina
