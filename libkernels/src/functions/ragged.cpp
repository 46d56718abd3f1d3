// Functions that measure, remove, make and fill up lists.
#include <algorithm>

#include "engine/arrays.hpp"
#include "engine/output.hpp"
#include "lamina/builder.hpp"
#include "registry/builtins.hpp"
#include "registry/placement.hpp"
#include "select/gather.hpp"
#include "select/indices.hpp"
#include "select/levels.hpp"
#include "select/scatter.hpp"

namespace lamina {
namespace {

Array lengths_along(const Array& x, int32_t axis) {
  // Rectangular dimensions are not taken off, since that may have to copy the values.
  const bool is_regular = x.is(LAM_ARRAY_RECTANGULAR);
  // Nor is a view of lists packed, if those are already the items of its first dimension.
  const bool has_rows = axis == 1 && x.shape()[0] != LAM_RAGGED;
  Nested nested = is_regular ? Nested()
                  : has_rows ? Nested{{Level(1, x.shape()[0])}, x}
                             : items_of(x, axis);
  for (int32_t dim = 0; is_regular && dim < axis; ++dim)
    add_fixed_level(nested.levels, x.shape()[dim]);
  const int64_t count = item_count(nested.levels);
  const Array result = new_positions(count);
  auto* to = data_of<int64_t>(result);
  if (const int64_t extent = x.shape()[axis]; extent != LAM_RAGGED) {
    std::fill_n(to, count, extent);
    return with_levels(nested.levels, result);
  }
  if (nested.values.shape()[1] != LAM_RAGGED) {  // an outermost `array`
    *to = nested.values.shape()[1];
    return result[0];
  }
  const Level lists(offsets_of_lists(nested.values), validity(nested.values));
  const int64_t* bounds = offsets_of(lists.offsets()).data();
  for_ranges(count, 0.5F, [=](int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) to[row] = bounds[row + 1] - bounds[row];
  });
  return with_levels(nested.levels, with_validity(result, lists.detached().validity()));
}

void lengths(Call& call) {
  const Array x = call.array("x");
  call.give(
      deliver(lengths_along(x, normalize_axis(call.integer("axis"), x.ndim())), call.array("out")));
}

Array merge_outward(const Array& x, int32_t axis) {
  if (axis == 0) fail(LAM_ERROR_VALUE, "axis 0 has no dimension outside it to be merged into");
  Nested nested = items_of(x, axis + 1);
  const Level inner = nested.levels.back();
  nested.levels.pop_back();
  Level& outer = nested.levels.back();
  if (axis == 1) return nested.values;
  if (!outer.ragged() && !inner.ragged()) {
    outer = Level(outer.rows(), checked_mul(outer.extent(), inner.extent()));
  } else {
    const Array offsets = make_offsets(outer.rows(), [&](int64_t* bounds) {
      for (int64_t row = 0; row <= outer.rows(); ++row) bounds[row] = inner.start(outer.start(row));
    });
    outer = Level(offsets, outer.validity());
  }
  return with_levels(nested.levels, nested.values);
}

void flatten(Call& call) {
  const Array x = call.array("x");
  const Array result = call.is_none("axis")
                           ? items_of(x, x.ndim()).values
                           : merge_outward(x, normalize_axis(call.integer("axis"), x.ndim()));
  call.give(deliver(result, call.array("out")));
}

void unflatten(Call& call) {
  const Array x = call.array("x");
  const Array given = call.array("lengths");
  const int32_t depth = given.ndim();
  if (depth == 0 || depth > x.ndim()) {
    fail(LAM_ERROR_VALUE, "lengths of the shape {} cannot split x of the shape {}",
         describe_shape(given.shape()), describe_shape(x.shape()));
  }
  const Integers counts(given, "lengths");
  const Nested nested = items_of(x, depth);
  std::vector<Level> levels = counts.levels();
  for (int32_t dim = 0; dim + 1 < depth; ++dim) {
    if (!same_lengths(levels[dim], nested.levels[dim])) {
      fail(LAM_ERROR_VALUE, "x and the lengths differ in length along axis {}", dim);
    }
  }
  levels.push_back(counts.as_lengths());
  const Level& whole = nested.levels.back();
  const Level& groups = levels[depth - 1];
  for (int64_t row = 0; row < whole.rows(); ++row) {
    const int64_t total = levels.back().start(groups.start(row + 1)) - whole.start(row);
    if (total == whole.length(row)) continue;
    const std::string place = describe_item(std::span(levels).first(depth - 1), row);
    fail(LAM_ERROR_VALUE, "the lengths add up to {}, but x{} has {} items", total, place,
         whole.length(row));
  }
  call.give(deliver(with_levels(levels, nested.values), call.array("out")));
}

/// The length asked for, or that of the longest list.
int64_t padded_length(const Call& call, std::span<const Level> levels) {
  const Level& lists = levels.back();
  int64_t longest = std::max<int64_t>(lists.extent(), 0);
  for (int64_t row = 0; lists.ragged() && row < lists.rows(); ++row)
    longest = std::max(longest, lists.length(row));
  if (call.is_none("length")) return longest;
  const int64_t length = call.integer("length");
  if (length < 0) fail(LAM_ERROR_VALUE, "length cannot be {}", length);
  for (int64_t row = 0; longest > length && !call.flag("truncate") && row < lists.rows(); ++row) {
    if (lists.length(row) <= length) continue;
    fail(LAM_ERROR_VALUE, "x{} has {} items, more than {}; truncate=True cuts it",
         describe_item(levels.first(levels.size() - 1), row), lists.length(row), length);
  }
  return length;
}

void pad(Call& call) {
  const Array x = call.array("x");
  Nested nested = items_of(x, normalize_axis(call.integer("axis"), x.ndim()) + 1);
  const int64_t length = padded_length(call, nested.levels);
  const Level lists = nested.levels.back();
  nested.levels.pop_back();
  add_fixed_level(nested.levels, length);

  const auto kept = [&](int64_t row) { return std::min(lists.length(row), length); };
  const auto own_or_gap = [&](int64_t row, int64_t i) -> Run {
    return i == 0 ? Run{lists.start(row), kept(row)} : Run{kGap, length - kept(row)};
  };
  const Picks picks = Picks::runs(make_runs(lists.rows(), 2, own_or_gap), true);
  const bool fills = !call.is_none("fill_value");
  const Array values = fills ? gather_or_blank(nested.values, picks) : gather(nested.values, picks);
  if (fills) {
    const Picks gaps = Picks::runs(make_runs(lists.rows(), 1, [&](int64_t row, int64_t) -> Run {
      return {row * length + kept(row), length - kept(row)};
    }));
    const bool is_text = call.value("fill_value").kind == LAM_VALUE_TEXT;
    scatter({{Level(1, gaps.count())}, values, gaps},
            {is_text ? Builder().add(call.text("fill_value")).finish() : call.array("fill_value")});
  }
  call.give(deliver(with_levels(nested.levels, values), call.array("out")));
}

}  // namespace

void add_ragged(Table& table) {
  const Parameter x = positional("x", kAcceptsArray);
  table.add({.name = "lengths",
             .family = "ragged",
             .description = "The length of each list along an axis.",
             .parameters = {x, parameter("axis", kAcceptsInt) = 1, out_parameter()},
             .body = lengths,
             .on_devices = true});
  table.add(
      {.name = "flatten",
       .family = "ragged",
       .description = "All elements in one dimension, or with the lists along an axis joined.",
       .parameters = {x, parameter("axis", kAcceptsInt) = Value(), out_parameter()},
       .body = flatten,
       .on_devices = true});
  table.add({.name = "unflatten",
             .family = "ragged",
             .description = "The items of x, split into lists of these lengths.",
             .parameters = {x, descriptive(parameter("lengths", kAcceptsArray)), out_parameter()},
             .body = unflatten,
             .on_devices = true});
  table.add(
      {.name = "pad",
       .family = "ragged",
       .description =
           "The lists along an axis, filled up to one fixed length, by default the longest's.",
       .parameters = {x, parameter("length", kAcceptsInt) = Value(),
                      keyword("axis", kAcceptsInt) = 1,
                      keyword("fill_value", kAcceptsOperand | kAcceptsText) = Value(),
                      keyword("truncate", kAcceptsFlag) = false, out_parameter()},
       .body = pad,
       .on_devices = true});
}

}  // namespace lamina
