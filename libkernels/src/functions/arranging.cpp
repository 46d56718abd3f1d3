// Functions that join, repeat and shift the items of arrays.
#include <algorithm>

#include "engine/arrays.hpp"
#include "engine/output.hpp"
#include "lamina/values.hpp"
#include "registry/builtins.hpp"
#include "registry/placement.hpp"
#include "select/concat.hpp"
#include "select/direct.hpp"
#include "select/gather.hpp"
#include "select/indices.hpp"
#include "select/levels.hpp"
#include "select/moves.hpp"
#include "select/selection.hpp"

namespace lamina {
namespace {

/// `x[:, ..., :, item]`, with `axis` whole dimensions.
Array along(const Array& x, int32_t axis, const Key& item) {
  std::vector<Key> key(axis, Key(Slice{}));
  key.push_back(item);
  return x.index(key);
}

/// A list of one or more arrays. One array stands for the list of its items.
std::vector<Array> read_arrays(const Call& call, std::string_view name) {
  std::vector<Array> arrays;
  if (call.value(name).kind == LAM_VALUE_ARRAY) {
    const Array whole = call.array(name);
    for (int64_t i = 0, count = whole.length(); i < count; ++i) arrays.push_back(whole[i]);
  } else {
    for (const lam_array* array : arrays_of(call.value(name)))
      arrays.push_back(Array::borrow(array));
  }
  if (arrays.empty()) fail(LAM_ERROR_VALUE, "argument '{}' needs at least one array", name);
  // Single values of the host join the others on their GPU.
  Device device;
  for (const Array& array : arrays) device = device ? device : processor_of(array);
  for (Array& array : arrays) {
    if (array.ndim() == 0) array = within_reach(array, device);
  }
  return arrays;
}

void concat(Call& call) {
  const lam_value& given = call.value("arrays");
  if (const lam_value& axis = call.value("axis");
      given.kind == LAM_VALUE_ARRAYS && axis.kind == LAM_VALUE_INT && axis.integer == 0) {
    if (Array joined = concat_directly(arrays_of(given))) {
      return call.give(deliver(std::move(joined), call.array("out")));
    }
  }
  std::vector<Array> arrays = read_arrays(call, "arrays");
  int32_t axis = 0;
  if (call.is_none("axis")) {
    for (Array& array : arrays) array = items_of(array, array.ndim()).values;
  } else {
    axis = normalize_axis(call.integer("axis"), arrays[0].ndim());
  }
  call.give(deliver(concatenate(arrays, axis), call.array("out")));
}

void stack(Call& call) {
  std::vector<Array> arrays = read_arrays(call, "arrays");
  const Array first = arrays[0];
  const int32_t axis = normalize_axis(call.integer("axis"), first.ndim() + 1);
  const auto may_agree = [](int64_t a, int64_t b) {
    return a == b || a == LAM_RAGGED || b == LAM_RAGGED;
  };
  for (Array& array : arrays) {
    const auto shape = array.shape();
    if (!std::equal(shape.begin(), shape.end(), first.shape().begin(), first.shape().end(),
                    may_agree)) {
      fail(LAM_ERROR_VALUE, "array {} has the shape {}, but the first has {}",
           &array - arrays.data(), describe_shape(shape), describe_shape(first.shape()));
    }
    array = along(plain(array), axis, new_axis);
  }
  call.give(deliver(concatenate(arrays, axis), call.array("out")));
}

void unstack(Call& call) {
  const Array x = call.array("x");
  const int32_t axis = normalize_axis(call.integer("axis"), x.ndim());
  const int64_t count = axis == 0 ? x.length() : x.shape()[axis];
  if (count == LAM_RAGGED) fail(LAM_ERROR_TYPE, "axis {} is ragged; pad gives it one length", axis);
  call.expect_results(count);
  for (int64_t i = 0; i < count; ++i) call.give(along(x, axis, i));
}

// ---- tile and repeat ----

/// Lists that are `factor` times as long.
Level stretched(const Level& lists, int64_t factor) {
  checked_mul(lists.items(), factor);
  if (!lists.ragged()) return {lists.rows(), checked_mul(lists.extent(), factor)};
  const auto fill = [&](int64_t* bounds) {
    for (int64_t row = 0; row <= lists.rows(); ++row) bounds[row] = lists.start(row) * factor;
  };
  return Level(make_offsets(lists.rows(), fill), lists.validity());
}

Array tile_along(const Array& x, int32_t axis, int64_t count) {
  Nested nested = items_of(x, axis + 1);
  const Level lists = std::exchange(nested.levels.back(), stretched(nested.levels.back(), count));
  const auto whole = [&](int64_t row, int64_t) -> Run {
    return {lists.start(row), lists.length(row)};
  };
  const Picks picks = Picks::runs(make_runs(lists.rows(), lists.items() == 0 ? 0 : count, whole));
  return with_levels(nested.levels, gather(nested.values, picks));
}

/// One strided copy of a view that has a stretched dimension before each of its own.
Array tile_dense(const Array& x, const Ints& counts) {
  std::vector<Key> key;
  Ints pairs;
  Ints shape;
  for (size_t dim = 0; dim < counts.size(); ++dim) {
    key.insert(key.end(), {new_axis, Slice{}});
    pairs.append(std::array{counts[dim], x.shape()[dim]});
    shape.push_back(checked_mul(counts[dim], x.shape()[dim]));
  }
  const Array stretched = x.index(key).broadcast(std::span<const int64_t>(pairs));
  return stretched.copy().reshape(std::span<const int64_t>(shape));
}

void tile(Call& call) {
  Array x = plain(call.array("x"));
  Ints counts = call.ints("repetitions");
  for (const int64_t count : counts) {
    if (count < 0) fail(LAM_ERROR_VALUE, "a count cannot be {}", count);
  }
  while (std::ssize(counts) < x.ndim()) counts.insert_at(0, 1);
  while (x.ndim() < std::ssize(counts)) x = x[new_axis];
  if (is_raw(x) && 2 * x.ndim() <= LAM_MAX_DIMS)
    return call.give(deliver(tile_dense(x, counts), call.array("out")));
  Array result = x;
  for (int32_t axis = x.ndim(); axis-- > 0;) {
    if (counts[axis] != 1) result = tile_along(result, axis, counts[axis]);
  }
  call.give(deliver(result.get() == x.get() ? x.copy() : result, call.array("out")));
}

/// Item i, as often as list i of `copies` is long.
Picks repeated_items(const Level& copies) {
  return Picks::computed(copies.items(), [copies](int64_t first, std::span<int64_t> positions) {
    for_list_parts(copies, first, std::ssize(positions),
                   [&](int64_t item, int64_t done, int64_t, int64_t count) {
                     // Most counts are small, and a few spare stores cost less than a wrong branch.
                     constexpr int64_t kFew = 4;
                     if (count <= kFew && done + kFew <= std::ssize(positions)) {
                       std::fill_n(positions.data() + done, kFew, item);
                     } else {
                       std::fill_n(positions.data() + done, count, item);
                     }
                   });
  });
}

/// One strided copy of a view that has a stretched dimension after `axis`.
Array repeat_dense(const Array& x, int64_t count, int32_t axis) {
  Ints pairs(x.shape());
  pairs.insert_at(axis + 1, count);
  Ints shape(x.shape());
  shape[axis] = checked_mul(shape[axis], count);
  const Array stretched = along(x, axis + 1, new_axis).broadcast(std::span<const int64_t>(pairs));
  return stretched.copy().reshape(std::span<const int64_t>(shape));
}

Array repeat_along(const Array& x, const Array& repeats, int32_t axis) {
  const Integers counts(repeats, "repeats");
  if (counts.optional()) fail(LAM_ERROR_TYPE, "the repeats cannot be optional; use fill_missing");
  const Level copies = counts.as_lengths();
  if (repeats.ndim() <= 1 && counts.count() == 1) {
    if (is_raw(x) && x.ndim() < LAM_MAX_DIMS) return repeat_dense(x, counts[0], axis);
    Nested nested = items_of(x, axis + 1);
    const Level lists =
        std::exchange(nested.levels.back(), stretched(nested.levels.back(), counts[0]));
    return with_levels(nested.levels,
                       gather(nested.values, repeated_items({lists.items(), counts[0]})));
  }
  if (repeats.ndim() == 1) {
    if (x.shape()[axis] != counts.count()) {
      fail(LAM_ERROR_VALUE, "{} repeats do not fit axis {} of the shape {}", counts.count(), axis,
           describe_shape(x.shape()));
    }
    if (axis == 0) return gather(x, repeated_items(copies));
    const AxisIndex index{axis, repeated_items(copies).positions()};
    return select_by_indices(x, {&index, 1}, true).read();
  }
  Nested nested = items_of(x, axis + 1);
  if (!std::equal(nested.levels.begin(), nested.levels.end(), counts.levels().begin(),
                  counts.levels().end(), same_lengths)) {
    fail(LAM_ERROR_VALUE, "repeats of several dimensions need the lengths of x up to axis {}",
         axis);
  }
  Level& lists = nested.levels.back();
  const auto fill = [&](int64_t* bounds) {
    for (int64_t row = 0; row <= lists.rows(); ++row) bounds[row] = copies.start(lists.start(row));
  };
  lists = Level(make_offsets(lists.rows(), fill), lists.validity());
  return with_levels(nested.levels, gather(nested.values, repeated_items(copies)));
}

void repeat(Call& call) {
  const Array x = plain(call.array("x"));
  const Array repeats = call.array("repeats");
  const Array result =
      call.is_none("axis")
          ? repeat_along(items_of(x, x.ndim()).values, repeats, 0)
          : repeat_along(x, repeats, normalize_axis(call.integer("axis"), x.ndim()));
  call.give(deliver(result, call.array("out")));
}

// ---- roll ----

/// How many items stay in front, to be moved back by the rest.
int64_t front_part(int64_t length, int64_t shift) {
  if (length == 0) return 0;
  const int64_t moved = shift > -length && shift < length ? shift : shift % length;
  return moved > 0 ? length - moved : -moved;
}

Array roll_along(const Array& x, int64_t shift, int32_t axis) {
  if (is_raw(x)) {
    const int64_t front = front_part(x.shape()[axis], shift);
    return concatenate(std::array{along(x, axis, Slice{front}), along(x, axis, Slice{0, front})},
                       axis);
  }
  const Nested nested = items_of(x, axis + 1);
  const Level& lists = nested.levels.back();
  const auto half = [&](int64_t row, int64_t i) -> Run {
    const int64_t front = front_part(lists.length(row), shift);
    return i == 0 ? Run{lists.start(row) + front, lists.length(row) - front}
                  : Run{lists.start(row), front};
  };
  return with_levels(nested.levels,
                     gather(nested.values, Picks::runs(make_runs(lists.rows(), 2, half))));
}

void roll(Call& call) {
  const Array x = call.array("x");
  const Ints shifts = call.ints("shift");
  const bool is_flat = call.is_none("axis");
  const Ints axes = is_flat ? Ints{0} : call.ints("axis");
  if (shifts.size() != axes.size() && shifts.size() != 1 && axes.size() != 1) {
    fail(LAM_ERROR_VALUE, "there are {} shifts for {} axes", shifts.size(), axes.size());
  }
  const Nested nested = is_flat ? items_of(x, x.ndim()) : Nested{{}, plain(x)};
  Array result = nested.values;
  const size_t count = shifts.size() == 1 ? axes.size() : shifts.size();
  for (size_t i = 0; i < count; ++i) {
    result = roll_along(result, shifts[i % shifts.size()],
                        normalize_axis(axes[i % axes.size()], result.ndim()));
  }
  if (count == 0) result = result.copy();
  call.give(deliver(is_flat ? with_levels(nested.levels, result) : result, call.array("out")));
}

// ---- records ----

void records(Call& call) {
  const std::vector<Array> arrays = read_arrays(call, "columns");
  std::vector<std::string> names(arrays.size());
  if (!call.is_none("names")) names = call.array("names").as<std::vector<std::string>>();
  if (names.size() != arrays.size()) {
    fail(LAM_ERROR_VALUE, "there are {} names for {} columns", names.size(), arrays.size());
  }
  const int64_t ndim = call.integer("ndim");
  bool is_fixed = true;
  for (const Array& array : arrays) {
    if (ndim < 0 || ndim > array.ndim()) {
      fail(LAM_ERROR_VALUE,
           "column {}, of the shape {}, cannot share {} dimensions with the others",
           &array - arrays.data(), describe_shape(array.shape()), ndim);
    }
    const auto shape = array.shape().first(ndim);
    is_fixed = is_fixed && std::find(shape.begin(), shape.end(), LAM_RAGGED) == shape.end();
  }
  const auto make = [&](List<int64_t> shape, const auto& column) {
    std::vector<Column> columns;
    for (size_t i = 0; i < arrays.size(); ++i) columns.push_back({names[i], column(i)});
    return call.is_none("names") ? tuple_of(shape, columns) : record_of(shape, columns);
  };
  if (is_fixed)
    return call.give(make(arrays[0].shape().first(ndim), [&](size_t i) { return arrays[i]; }));

  std::vector<Nested> parts;
  std::vector<std::span<const Level>> levels;
  for (const Array& array : arrays) {
    levels.emplace_back(parts.emplace_back(items_of(array, static_cast<int32_t>(ndim))).levels);
  }
  const Aligned aligned(levels, false, LAM_ERROR_VALUE);
  const Array values =
      make({aligned.count()}, [&](size_t i) { return aligned.values(i, parts[i].values); });
  call.give(with_levels(aligned.levels(), values));
}

}  // namespace

void add_arranging(Table& table) {
  const Parameter x = positional("x", kAcceptsArray | kAcceptsNumber);
  const Parameter arrays = positional("arrays", kAcceptsArrays | kAcceptsArray);
  const Parameter names = descriptive(parameter("names", kAcceptsArray)) = Value();
  const Parameter first_axis = parameter("axis", kAcceptsInt) = 0;
  table.add(
      {.name = "concat",
       .family = "arranging",
       .description = "The arrays one after another along an axis; for None, all their elements.",
       .parameters = {arrays, parameter("axis", kAcceptsInt | kAcceptsNone) = 0, out_parameter()},
       .body = concat,
       .on_devices = true});
  table.alias("concatenate", "concat");
  table.add({.name = "stack",
             .family = "arranging",
             .description = "The arrays side by side along a new axis.",
             .parameters = {arrays, first_axis, out_parameter()},
             .body = stack,
             .on_devices = true});
  table.add({.name = "unstack",
             .family = "arranging",
             .description = "A view for each index along an axis.",
             .parameters = {x, first_axis},
             .body = unstack,
             .output_count = -1,
             .on_devices = true});
  table.add({.name = "tile",
             .family = "arranging",
             .description = "All of x, repeated so many times along each of the last axes.",
             .parameters = {x, parameter("repetitions", kAcceptsInts), out_parameter()},
             .body = tile,
             .on_devices = true});
  table.add({.name = "repeat",
             .family = "arranging",
             .description = "Each item along an axis, or each element, repeated in its place.",
             .parameters = {x, parameter("repeats", kAcceptsInt),
                            parameter("axis", kAcceptsInt) = Value(), out_parameter()},
             .body = repeat,
             .on_devices = true});
  table.add(
      {.name = "roll",
       .family = "arranging",
       .description = "The items shifted along these axes, with the last coming back in front.",
       .parameters = {x, parameter("shift", kAcceptsInts),
                      parameter("axis", kAcceptsInts) = Value(), out_parameter()},
       .body = roll,
       .on_devices = true});
  table.add(
      {.name = "records",
       .family = "arranging",
       .description = "Records, or without names tuples, whose fields are views of these columns.",
       .parameters = {positional("columns", kAcceptsArrays), names,
                      keyword("ndim", kAcceptsInt) = 1},
       .body = records,
       .on_devices = true});
}

}  // namespace lamina
