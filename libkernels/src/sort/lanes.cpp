#include "sort/lanes.hpp"

#include <algorithm>
#include <numeric>

#include "lamina/support/checked.hpp"
#include "select/gather.hpp"

namespace lamina {

Lanes::Lanes(const Array& array, const AxisSet& axes) {
  const Array regular = plain(array);
  const int32_t depth = ragged_depth(regular);
  nested_ = split(regular, depth);
  const std::span<const int64_t> shape = nested_.values.shape();
  if (std::find(axes.begin(), axes.begin() + depth, true) != axes.begin() + depth) {
    structure_.emplace(nested_.levels, axes, true);
    order_.push_back(0);
    shape_.push_back(structure_->items());
  }
  // Takes the dimensions that are among the axes, or the others, and returns their size.
  const auto take = [&](bool among) {
    int64_t size = 1;
    for (int32_t dim = structure_ ? 1 : 0; dim < std::ssize(shape); ++dim) {
      const bool is_axis = depth == 0 ? axes[dim] : dim > 0 && axes[depth + dim - 1];
      if (is_axis != among) continue;
      order_.push_back(dim);
      if (!among) shape_.push_back(shape[dim]);
      size = checked_mul(size, shape[dim]);
    }
    return size;
  };
  // Under lists the lanes are interleaved, so that a range of the items is a range of the values.
  int64_t width = structure_ ? 0 : take(false);
  const int64_t each = take(true);
  if (structure_) width = take(false);
  values_ = nested_.values;
  if (!std::is_sorted(order_.begin(), order_.end())) values_ = values_.transpose(order_);
  if (shape.size() != 1) values_ = values_.reshape({element_count(shape)}, LAM_RESHAPE_MAY_COPY);

  if (!structure_) {
    rows_ = {width, each};
  } else if (width == 1 && !crosses_lists()) {
    rows_ = structure_->ranges(each);
  } else {
    interleave(each, width);
  }
}

/// Brings together lanes that are not ranges of the values. Those have `each` cells for an item of
/// the last level, and a cell has an element of `width` neighbouring lanes.
void Lanes::interleave(int64_t each, int64_t width) {
  const Ranges cells = structure_->has_ranges() ? structure_->ranges(each)
                                                : Ranges{nested_.levels.back().items(), each};
  std::vector<int64_t> targets(cells.count);
  std::iota(targets.begin(), targets.end(), 0);
  if (crosses_lists()) {
    const Stacks stacks = structure_->stacks(1);
    for (int64_t group = 0; group < stacks.groups.count; ++group) {
      for (int64_t i = stacks.groups.at(group); i < stacks.groups.at(group + 1); ++i) {
        const int64_t list = stacks.members != nullptr ? stacks.members[i] : i;
        std::iota(targets.begin() + stacks.lists.at(list),
                  targets.begin() + stacks.lists.at(list + 1), stacks.results.at(group));
      }
    }
  }
  const int64_t count = element_count(shape_);
  offsets_.resize(count + 1);
  int64_t* const next = offsets_.data() + 1;
  for (int64_t range = 0; range < cells.count; ++range) {
    for (int64_t i = 0; i < width; ++i) next[targets[range] * width + i] += cells.length(range);
  }
  std::exclusive_scan(next, next + count, next, int64_t{0});
  sources_ = new_positions(size());
  auto* const sources = data_of<int64_t>(sources_);
  for (int64_t range = 0; range < cells.count; ++range) {
    int64_t* const lanes = next + targets[range] * width;
    for (int64_t cell = cells.at(range); cell < cells.at(range + 1); ++cell) {
      for (int64_t i = 0; i < width; ++i) sources[lanes[i]++] = cell * width + i;
    }
  }
  rows_ = {count, 1, offsets_.data()};
  values_ = gather(values_, Picks::listed(sources_));
}

int64_t Lanes::coordinate(int64_t position, int32_t axis) const {
  const std::vector<Level>& levels = nested_.levels;
  int64_t item = data_of<int64_t>(sources_)[position] / (size() / levels.back().items());
  for (auto dim = std::ssize(levels) - 1; dim > axis; --dim) item = levels[dim].row_of(item);
  return item - levels[axis].start(levels[axis].row_of(item));
}

Array Lanes::restore(const Array& values) const {
  Array result = values;
  if (sources_) {
    const Array places = new_positions(size());
    auto* const place = data_of<int64_t>(places);
    const auto* const sources = data_of<const int64_t>(sources_);
    for (int64_t i = 0, count = size(); i < count; ++i) place[sources[i]] = i;
    result = gather(result, Picks::listed(places));
  }
  Ints shape;
  std::vector<int32_t> back(order_.size());
  for (const int32_t dim : order_) {
    back[dim] = static_cast<int32_t>(shape.size());
    shape.push_back(nested_.values.shape()[dim]);
  }
  if (shape.size() != 1) result = result.reshape(std::span<const int64_t>(shape));
  if (!std::is_sorted(back.begin(), back.end())) result = result.transpose(back).contiguous();
  std::vector<Level> levels;
  for (const Level& level : nested_.levels) levels.push_back(level.detached());
  return join(levels, std::move(result));
}

}  // namespace lamina
