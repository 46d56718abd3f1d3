// sort, argsort and top_k.
#include <algorithm>
#include <vector>

#include "engine/apply.hpp"
#include "reduce/slabs.hpp"
#include "select/gather.hpp"
#include "sort/functions.hpp"
#include "sort/key_sort.hpp"
#include "sort/keys.hpp"
#include "sort/lanes.hpp"
#include "sort/number_sort.hpp"
#include "sort/on_device.hpp"
#include "sort/work.hpp"

namespace lamina {
namespace {

/// The array and the axis of a call. The axis None takes all elements as one dimension.
struct Along {
  explicit Along(const Call& call) : x(plain(call.array("x"))) {
    if (call.is_none("axis")) {
      x = flat_values(x);
    } else {
      axis = normalize_axis(call.integer("axis"), x.ndim());
    }
    axes.resize(x.ndim(), false);
    axes[axis] = true;
  }

  /// Such an array can have more lanes than there is time to visit.
  bool is_empty() const { return ragged_depth(x) == 0 && element_count(x.shape()) == 0; }

  Array x;
  int32_t axis = 0;
  AxisSet axes;
};

bool is_real(Tag tag) { return is_number(tag) && !is_complex(tag); }

/// For each row, the positions within it that would sort it.
Array order_of(const Array& values, const Ranges& rows, bool descending) {
  if (is_real(tag_of(values))) {
    NumberKeys<int64_t> keys(values, tag_of(values), descending);
    if (keys.place_tail()) {
      argsort_in_place(keys, rows);
      return keys.tag() == LAM_TAG_INT64
                 ? keys.array()
                 : reinterpret(keys.array(), Type::primitive(LAM_TAG_INT64));
    }
  }
  const Array keys = order_keys(values, {.descending = descending});
  Array order = new_positions(rows.total());
  argsort_rows(data_of<const int64_t>(keys), rows, data_of<int64_t>(order));
  return order;
}

/// The values that rows of positions name, each row within its lane.
Array take_in_lanes(const Lanes& lanes, const Array& positions, const Ranges& rows) {
  if (rows.count <= 1) return gather(lanes.values(), Picks::listed(positions));
  const Array picks = new_positions(rows.total());
  for_row_spans(rows, 1, [&](int64_t first, int64_t last) {
    const auto* const within = data_of<const int64_t>(positions);
    auto* const pick = data_of<int64_t>(picks);
    for (int64_t row = first; row < last; ++row) {
      const int64_t start = lanes.rows().at(row);
      for (int64_t i = rows.at(row), end = rows.at(row + 1); i < end; ++i)
        pick[i] = start + within[i];
    }
  });
  return gather(lanes.values(), Picks::listed(picks));
}

/// The sorted values of an array that has none to put in order.
Array as_they_are(const Array& x) {
  const Tag tag = tag_of(x);
  return is_number(tag) ? x.copy(Type::borrow(number_type(tag, has_optional_dtype(x)))) : x.copy();
}

Array no_positions(const Array& x) { return new_array(number_type(LAM_TAG_INT64), x.shape()); }

Array sorted_values(const Array& x, const AxisSet& axes, bool descending) {
  const Lanes lanes(x, axes);
  Array sorted;
  if (processor_of(x)) {
    sorted = gather(lanes.values(), Picks::listed(order_on_device(lanes, descending, false)));
  } else if (is_real(tag_of(x))) {
    sorted = sort_numbers(lanes.values(), lanes.rows(), descending);
  } else {
    sorted = take_in_lanes(lanes, order_of(lanes.values(), lanes.rows(), descending), lanes.rows());
  }
  return lanes.restore(sorted);
}

void sort(Call& call) {
  const Along along(call);
  const Array& x = along.x;
  const Tag tag = tag_of(x);
  const bool are_single = is_number(tag) && is_strided(x) && x.shape()[along.axis] == 1;
  if (along.is_empty() || are_single) return give_results(call, {as_they_are(x)});
  const bool descending = call.flag("descending");
  // Such rows are sorted in the result's own memory.
  if (along.axis + 1 == x.ndim() && is_real(tag) &&
      (x.ndim() == 1 || x.is(LAM_ARRAY_C_CONTIGUOUS))) {
    return give_results(call, {sorted_values(x, along.axes, descending)});
  }
  give_results(call, by_slabs(x, along.axes, [&](const Array& slab) {
                 return std::vector{sorted_values(slab, along.axes, descending)};
               }));
}

Array sorting_positions(const Array& x, const Along& along, bool descending) {
  const Lanes lanes(x, along.axes);
  if (processor_of(x)) return argsort_on_device(lanes, along.axis, descending);
  const Array order = order_of(lanes.values(), lanes.rows(), descending);
  if (lanes.crosses_lists()) {
    const Ranges& rows = lanes.rows();
    auto* const position = data_of<int64_t>(order);
    for_row_spans(rows, 50, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row) {
        for (int64_t i = rows.at(row); i < rows.at(row + 1); ++i) {
          position[i] = lanes.coordinate(rows.at(row) + position[i], along.axis);
        }
      }
    });
  }
  return lanes.restore(order);
}

void argsort(Call& call) {
  const Along along(call);
  if (along.is_empty()) return give_results(call, {no_positions(along.x)});
  const bool descending = call.flag("descending");
  give_results(call, by_slabs(along.x, along.axes, [&](const Array& slab) {
                 return std::vector{sorting_positions(slab, along, descending)};
               }));
}

/// The first `count` of the positions that would sort the `size` keys from `start` on.
void select_first(const KeyMaker<int64_t>& maker, int64_t start, int64_t size, int64_t count,
                  int64_t* positions) {
  if (count == 0) return;
  int64_t last = 0;
  select_keys(maker, start, size, count - 1, std::span(&last, 1));
  std::vector<int64_t> chosen;
  std::vector<int64_t> lesser;
  std::vector<int64_t> tied[2];  // missing values may share their key with others, but follow them
  maker.for_tiles(start, start + size, [&](int64_t first, std::span<const int64_t> keys) {
    for (int64_t i = 0; i < std::ssize(keys); ++i) {
      if (keys[i] > last) continue;
      std::vector<int64_t>& list =
          keys[i] < last ? chosen : tied[maker.presence()(first + i) ? 0 : 1];
      if (std::ssize(list) < count) list.push_back(first + i - start);
      if (keys[i] < last) lesser.push_back(keys[i]);
    }
  });
  argsort_rows(lesser.data(), {1, std::ssize(lesser)}, positions);
  for (size_t i = 0; i < chosen.size(); ++i) positions[i] = chosen[positions[i]];
  tied[0].insert(tied[0].end(), tied[1].begin(), tied[1].end());
  std::copy_n(tied[0].begin(), count - std::ssize(chosen), positions + chosen.size());
}

/// Writes for each row as many of the positions that would sort it as its range of `kept` has.
void write_first(const Array& values, const Ranges& rows, const Ranges& kept, bool descending,
                 int64_t* to) {
  if (rows.total() < kLeastSelected * rows.count || kept.total() >= rows.total() / 4) {
    const Array order = order_of(values, rows, descending);
    for_row_spans(kept, 2, [&, from = data_of<const int64_t>(order)](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row) {
        std::copy_n(from + rows.at(row), kept.length(row), to + kept.at(row));
      }
    });
    return;
  }
  const bool are_keys = !is_real(tag_of(values));
  const Array column = are_keys ? order_keys(values, {.descending = descending}) : values;
  const KeyMaker<int64_t> maker(column, tag_of(column), descending && !are_keys);
  for_row_spans(rows, 2, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      select_first(maker, rows.at(row), rows.length(row), kept.length(row), to + kept.at(row));
    }
  });
}

/// The values and their positions.
std::vector<Array> first_in_order(const Array& x, const Along& along, int64_t k, bool largest) {
  std::vector<Key> first_k(along.axis, Slice{});
  first_k.emplace_back(Slice{0, k});
  const Array places = x.index(first_k);
  if (along.is_empty()) return {as_they_are(places), no_positions(places)};
  const Lanes lanes(x, along.axes);
  if (processor_of(x)) {
    const Array order = argsort_on_device(lanes, along.axis, largest).index(first_k).copy();
    const Array values = lamina::call("take_along_axis", {x, order, along.axis});
    return {values, order};
  }
  const Lanes results(places, along.axes);

  const Ranges& rows = lanes.rows();
  const Ranges& kept = results.rows();
  const Array positions = new_positions(results.size());
  for_row_slabs(rows, [&](int64_t first, const Ranges& some) {
    write_first(values_of_slab(lanes.values(), rows, first, some), some,
                kept.some(first, some.count), largest,
                data_of<int64_t>(positions) + kept.at(first));
  });
  return {results.restore(take_in_lanes(lanes, positions, kept)), results.restore(positions)};
}

void top_k(Call& call) {
  const Along along(call);
  const int64_t k = call.integer("k");
  const bool largest = read_choice(call, "mode", {"largest", "smallest"}) == 0;
  const int64_t extent = along.x.shape()[along.axis];
  if (k < 0) fail(LAM_ERROR_VALUE, "k must not be negative, but is {}", k);
  if (extent != LAM_RAGGED && k > extent) {
    fail(LAM_ERROR_VALUE, "k is {}, but axis {} has only {} items", k, along.axis, extent);
  }
  if (along.axis + 1 < ragged_depth(along.x)) {
    fail(LAM_ERROR_TYPE, "axis {} of shape {} lies above ragged lists; pad those first", along.axis,
         describe_shape(along.x.shape()));
  }
  give_results(call, by_slabs(along.x, along.axes, [&](const Array& slab) {
                 return first_in_order(slab, along, k, largest);
               }));
}

}  // namespace

void add_sorts(Table& table) {
  const auto axis = [] { return parameter("axis", kAcceptsInt | kAcceptsNone) = -1; };
  const std::vector<Parameter> parameters{positional("x", kAcceptsArray), axis(),
                                          keyword("descending", kAcceptsFlag) = false,
                                          keyword("stable", kAcceptsFlag) = true, out_parameter()};
  table.add({.name = "sort",
             .family = "sorting",
             .description = "The elements in order along an axis, with NaN and then missing last.",
             .parameters = parameters,
             .body = sort,
             .kernels = {"... * N * T -> ... * N * T"},
             .on_devices = true,
             .keeps_rows_apart = true,
             .directly = [](auto given) { return sort_directly(lone_array(given)); }});
  table.add({.name = "argsort",
             .family = "sorting",
             .description = "The positions along an axis that would sort x, equals in their order.",
             .parameters = parameters,
             .body = argsort,
             .kernels = {"... * N * T -> ... * N * int64"},
             .on_devices = true,
             .keeps_rows_apart = true});
  table.add({.name = "top_k",
             .family = "sorting",
             .description =
                 "The k largest or smallest elements along an axis, in order, and their positions.",
             .parameters = {positional("x", kAcceptsArray), parameter("k", kAcceptsInt), axis(),
                            keyword("mode", kAcceptsText) = "largest", outs_parameter()},
             .body = top_k,
             .kernels = {"... * N * T -> ... * K * T, ... * K * int64"},
             .output_count = 2,
             .on_devices = true});
}

}  // namespace lamina
