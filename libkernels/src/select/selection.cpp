#include "select/selection.hpp"

#include "engine/arrays.hpp"
#include "select/gather.hpp"
#include "select/indices.hpp"
#include "select/levels.hpp"
#include "select/on_device.hpp"

namespace lamina {
namespace {

Nested flat_numbers(const Array& numbers) {
  if (!is_number(tag_of(numbers))) {
    fail(LAM_ERROR_TYPE, "elements of {} are neither true nor false", numbers.dtype().str());
  }
  return items_of(numbers, numbers.ndim());
}

}  // namespace

Array Selection::read() const { return with_levels(levels, gather(items, picks)); }

Selection select_by_mask(const Array& array, const Array& mask, bool keep_lists) {
  // One dimension needs no plain copy, so that assignment can write through any view.
  const bool is_flat = mask.ndim() == 1 && array.shape()[0] != LAM_RAGGED;
  Nested from =
      is_flat ? Nested{{Level(1, array.shape()[0])}, array} : items_of(array, mask.ndim());
  const Nested keep = flat_numbers(mask);
  const auto align = [&] {
    try {
      return Aligned(from.levels, keep.levels, false, LAM_ERROR_INDEX);
    } catch (const Error& error) {
      fail(error.kind(), "the mask does not fit the array: {}", error.what());
    }
  };
  const Aligned aligned = align();
  const Mask bits(aligned.values(1, keep.values));
  Picks picks = Picks::masked(bits);
  if (aligned.positions(0)) {
    picks = Picks::listed(gather(within_reach(aligned.positions(0), processor_of(mask)), picks));
  }

  std::vector<Level> levels{Level(1, bits.count())};
  if (keep_lists && mask.ndim() > 1) {
    levels = aligned.levels();
    levels.back() = bits.filter(levels.back());
  }
  return {std::move(levels), std::move(from.values), std::move(picks)};
}

Selection select_in_lists(const Array& array, const Array& indices, int32_t axis, bool stretch) {
  Nested from = items_of(array, indices.ndim());
  const Integers integers(indices, "indices", Integers::kWhereTheyAre);
  const std::span<const Level> given = integers.levels();
  const Aligned outer(std::span(from.levels).first(axis), given.first(axis), stretch,
                      LAM_ERROR_INDEX);
  const Level& source = from.levels[axis];
  const Level& wanted = given[axis];

  std::vector<Level> levels = outer.levels();
  if (!wanted.ragged() && !source.optional()) {
    add_fixed_level(levels, wanted.extent());
  } else if (!outer.positions(1) && !source.optional()) {
    levels.push_back(wanted);
  } else {
    const auto length = [&](int64_t row) {
      const int64_t own = outer.position(1, row);
      return source.present(outer.position(0, row)) && wanted.present(own) ? wanted.length(own)
                                                                           : kMissingList;
    };
    levels.push_back(make_level(outer.count(), source.optional() || wanted.optional(), length));
  }
  const Level lists = levels.back();
  for (const Level& level : given.subspan(axis + 1)) add_fixed_level(levels, level.extent());
  const int64_t width = element_count(indices.shape().subspan(axis + 1));

  if (integers.on_device()) {
    std::vector<ListPair> pairs(lists.rows());
    for (int64_t row = 0; row < lists.rows(); ++row) {
      const int64_t own = outer.position(0, row);
      pairs[row] = {source.start(own), source.length(own), wanted.start(outer.position(1, row))};
    }
    if (const Array found = positions_in_lists(integers.on_device(), lists, pairs, width)) {
      return {std::move(levels), std::move(from.values), Picks::listed(found, integers.optional())};
    }
  }
  // From a GPU they are fetched only to name the fault.
  const auto formula = [here = integers.fetched(), lists, outer, source, wanted, width](
                           int64_t first, std::span<int64_t> positions) {
    const int64_t end = first + std::ssize(positions);
    const int64_t item = first / width;
    const auto write = [&](int64_t row, int64_t done, int64_t skip, int64_t count) {
      const int64_t start = source.start(outer.position(0, row));
      const int64_t length = source.length(outer.position(0, row));
      const int64_t begin = (item + done) * width;
      const int64_t shift = (wanted.start(outer.position(1, row)) + skip) * width - begin;
      const int64_t stop = std::min(begin + count * width, end);
      for (int64_t i = std::max(begin, first), lane = i - begin; i < stop; ++i) {
        const int64_t at = i + shift;
        positions[i - first] =
            here.present(at) ? (start + here.position(at, length)) * width + lane : kGap;
        if (++lane == width) lane = 0;
      }
    };
    for_list_parts(lists, item, ceil_div(end, width) - item, write);
  };
  Picks picks = Picks::checked(item_count(levels), formula, integers.optional());
  return {std::move(levels), std::move(from.values), std::move(picks)};
}

std::vector<Array> find_nonzero(const Array& numbers) {
  const Nested nested = flat_numbers(numbers);
  std::vector<Array> indices(nested.levels.size());
  indices[0] = Picks::masked(Mask(nested.values)).positions();
  if (processor_of(numbers)) {
    for (size_t dim = indices.size(); --dim > 0;) {
      indices[dim] = split_positions(indices[0], nested.levels[dim]);
    }
    return indices;
  }
  auto* positions = data_of<int64_t>(indices[0]);
  const int64_t count = indices[0].shape()[0];
  // Each level splits the positions of its items into an index and the position of a list.
  for (size_t dim = indices.size(); --dim > 0;) {
    const Level& level = nested.levels[dim];
    indices[dim] = new_positions(count);
    auto* index = data_of<int64_t>(indices[dim]);
    for_ranges(count, 2, [&](int64_t first, int64_t end) {
      for (int64_t i = first, row = -1, start = 0, stop = 0; i < end; ++i) {
        if (positions[i] >= stop) {
          row = positions[i] < level.start(row + 2) ? row + 1 : level.row_of(positions[i]);
          start = level.start(row);
          stop = level.start(row + 1);
        }
        index[i] = positions[i] - start;
        positions[i] = row;
      }
    });
  }
  return indices;
}

Ints broadcast_shapes(std::span<const int64_t> left, std::span<const int64_t> right, int32_t kind) {
  Ints shape(left.size() < right.size() ? right : left);
  const std::span<const int64_t> other = left.size() < right.size() ? left : right;
  int64_t* extent = shape.end() - other.size();
  for (const int64_t given : other) {
    if (*extent == 1) *extent = given;
    if (*extent++ == given || given == 1) continue;
    fail(kind, "the shapes {} and {} do not broadcast", describe_shape(left),
         describe_shape(right));
  }
  return shape;
}

}  // namespace lamina
