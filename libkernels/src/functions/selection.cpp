// Functions that take some items of an array.
#include "select/selection.hpp"

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "engine/output.hpp"
#include "functions/missing.hpp"
#include "registry/builtins.hpp"
#include "select/direct.hpp"
#include "select/gather.hpp"
#include "select/indices.hpp"
#include "select/levels.hpp"

namespace lamina {
namespace {

Array flat(const Array& x) { return x.ndim() == 1 ? x : items_of(x, x.ndim()).values; }

Array take_from(const Array& x, const Array& indices, int32_t axis) {
  if (indices.is(LAM_ARRAY_RECTANGULAR)) {
    const AxisIndex index{axis, indices};
    return select_by_indices(x, {&index, 1}, true).read();
  }
  if (axis != 0) fail(LAM_ERROR_TYPE, "ragged indices take along axis 0; see take_along_axis");
  const Integers integers(indices, "indices", Integers::kWhereTheyAre);
  return with_levels(integers.levels(), gather(x, integers.picks(x.length())));
}

void take(Call& call) {
  const Array x = call.array("x");
  const Array indices = plain(call.array("indices"));
  const Array result = call.is_none("axis")
                           ? take_from(flat(x), indices, 0)
                           : take_from(x, indices, normalize_axis(call.integer("axis"), x.ndim()));
  call.give(deliver(result, call.array("out")));
}

Array take_shortly(std::span<const lam_value> arguments) {
  if (arguments.size() != 2) return {};
  return take_directly(lone_array(arguments.first(1)), lone_array(arguments.last(1)));
}

/// A view with these last extents.
Array with_tail(const Array& array, std::span<const int64_t> tail) {
  Ints shape(array.shape().first(array.ndim() - tail.size()));
  shape.append(tail);
  return Ints(array.shape()) == shape ? array : array.broadcast(std::span<const int64_t>(shape));
}

void take_along_axis(Call& call) {
  const Array x = plain(call.is_none("axis") ? flat(call.array("x")) : call.array("x"));
  const Array indices = plain(call.array("indices"));
  const int32_t axis = call.is_none("axis") ? 0 : normalize_axis(call.integer("axis"), x.ndim());
  if (indices.ndim() != x.ndim()) {
    fail(LAM_ERROR_VALUE, "x has the shape {}, so the indices need {} dimensions, not {}",
         describe_shape(x.shape()), x.ndim(), indices.ndim());
  }
  if (std::max(ragged_depth(x), ragged_depth(indices)) > axis + 1) {
    fail(LAM_ERROR_TYPE, "there is a ragged dimension inside axis {}; take moves whole lists",
         axis);
  }
  const Ints tail = broadcast_shapes(x.shape().subspan(axis + 1), indices.shape().subspan(axis + 1),
                                     LAM_ERROR_INDEX);
  const Selection selection =
      select_in_lists(with_tail(x, tail), with_tail(indices, tail), axis, true);
  call.give(deliver(selection.read(), call.array("out")));
}

Array compressed(const Call& call) {
  const Array x = call.array("x");
  const Array condition = plain(call.array("condition"));
  if (call.is_none("axis")) {
    const bool lines_up = condition.ndim() == x.ndim() && x.ndim() != 0;
    return (lines_up ? select_by_mask(x, condition, false)
                     : select_by_mask(flat(x), flat(condition), false))
        .read();
  }
  const int32_t axis = normalize_axis(call.integer("axis"), x.ndim());
  if (condition.ndim() == axis + 1) return select_by_mask(x, condition, true).read();
  if (condition.ndim() != 1) {
    fail(LAM_ERROR_VALUE, "a condition of the shape {} cannot end at axis {} of x",
         describe_shape(condition.shape()), axis);
  }
  const AxisIndex index{axis, find_nonzero(condition)[0], condition.shape()[0]};
  return select_by_indices(x, {&index, 1}, true).read();
}

void compress(Call& call) { call.give(deliver(compressed(call), call.array("out"))); }

void nonzero(Call& call) {
  const Array x = call.array("x");
  if (x.ndim() == 0) fail(LAM_ERROR_VALUE, "x has no dimensions, so its element has no index");
  call.expect_results(x.ndim());
  for (Array& indices : find_nonzero(x)) call.give(std::move(indices));
}

bool has_optional_items(const Array& x, int32_t axis) {
  if (axis + 1 == x.ndim()) return has_optional_dtype(x);
  lam_bool optional = 0;
  lam_array_dim_tag(x.get(), axis + 1, &optional);
  return optional != 0;
}

Array drop_along(const Array& x, int32_t axis) {
  Nested nested = items_of(x, axis + 1);
  const Mask present(validity(nested.values), nested.levels.back().items());
  nested.levels.back() =
      axis == 0 ? Level(1, present.count()) : present.filter(nested.levels.back());
  return with_levels(nested.levels,
                     gather(without_validity(nested.values), Picks::masked(present)));
}

void drop_missing(Call& call) {
  const Array x = call.array("x");
  if (x.ndim() == 0) fail(LAM_ERROR_VALUE, "x has no dimensions to drop anything from");
  const AxisSet axes = read_axes(call, "axis", x.ndim());
  Array result = x;
  if (axes.back() && na_level(x.dtype()) >= 0) {
    result =
        keep_items(Items::elements(x), apply("logical_not", {missing_items(Items::elements(x))}));
  }
  for (int32_t axis = x.ndim(); axis-- > 0;) {
    if (axes[axis] && has_optional_items(result, axis)) result = drop_along(result, axis);
  }
  call.give(deliver(result.get() == x.get() ? plain(x).copy() : result, call.array("out")));
}

}  // namespace

void add_selection(Table& table) {
  const Parameter x = positional("x", kAcceptsArray);
  const Parameter indices = positional("indices", kAcceptsInt);
  const Parameter axis = parameter("axis", kAcceptsInt) = Value();
  table.add({.name = "take",
             .family = "selection",
             .description = "The items at these indices along an axis, or among all elements.",
             .parameters = {x, indices, axis, out_parameter()},
             .body = take,
             .on_devices = true,
             .directly = take_shortly});
  table.add({.name = "take_along_axis",
             .family = "selection",
             .description = "From each list along an axis, the items at that list's own indices.",
             .parameters = {x, indices, parameter("axis", kAcceptsInt | kAcceptsNone) = -1,
                            out_parameter()},
             .body = take_along_axis,
             .on_devices = true});
  table.add(
      {.name = "compress",
       .family = "selection",
       .description = "The items along an axis, or the elements, for which a condition holds.",
       .parameters = {positional("condition", kAcceptsArray), x, axis, out_parameter()},
       .body = compress,
       .on_devices = true});
  table.add({.name = "nonzero",
             .family = "selection",
             .description = "For each dimension, the indices of the elements that are not zero.",
             .parameters = {x},
             .body = nonzero,
             .output_count = -1,
             .on_devices = true,
             .directly = [](auto given) { return find_nonzero_directly(lone_array(given)); }});
  table.add({.name = "drop_missing",
             .family = "missing values",
             .description = "x without the missing items along these axes, or along all.",
             .parameters = {x, parameter("axis", kAcceptsInts) = Value(), out_parameter()},
             .body = drop_missing,
             .on_devices = true});
}

}  // namespace lamina
