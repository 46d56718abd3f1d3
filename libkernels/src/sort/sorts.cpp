// sort, argsort and top_k.
#include <bit>
#include <cmath>
#include <cstring>

#include "engine/apply.hpp"
#include "lamina/strided.h"
#include "ops/native.hpp"
#include "select/gather.hpp"
#include "sort/functions.hpp"
#include "sort/key_sort.hpp"
#include "sort/keys.hpp"
#include "sort/lanes.hpp"
#include "sort/on_device.hpp"
#include "sort/slabs.hpp"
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

/// Puts the zeros and NaNs that the rows had, in their order, where their keys were sorted to.
template <class K>
void restore_floats(const NumberKeys<K>& keys, const Array& values, const Ranges& rows) {
  using Float = std::conditional_t<sizeof(K) == 8, double, float>;
  const Array dense = dense_numbers(values, keys.tag());
  const auto* const given = data_of<const Float>(dense);
  const Presence& present = keys.presence();
  const bool minds_zeros = keys.saw(kSawNegativeZero);
  for_row_spans(rows, 1, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      const int64_t start = rows.at(row);
      K* zeros = keys.data() + start;
      K* nans = zeros + present.count(start, rows.length(row));
      if (minds_zeros) zeros = std::find(zeros, nans, 0);
      K* const end = nans;
      for (int64_t i = start; i < rows.at(row + 1); ++i) {
        if (std::isnan(given[i]) && present(i)) *--nans = std::bit_cast<K>(given[i]);
        if (minds_zeros && given[i] == 0 && present(i)) *zeros++ = std::bit_cast<K>(given[i]);
      }
      std::reverse(nans, end);
    }
  });
}

/// Bits for rows whose missing elements have gone to their ends.
Validity missing_last(const Presence& present, const Ranges& rows) {
  if (!present.optional()) return {};
  Block bitmap = Block::allocate(ceil_div(rows.total(), 64) * 8);
  std::fill_n(bitmap.data<uint8_t>(), bitmap.size(), 0xFF);
  for_row_spans(rows, 1, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      const int64_t missing = rows.length(row) - present.count(rows.at(row), rows.length(row));
      if (missing > 0) lam_bits_fill(bitmap.data(), rows.at(row + 1) - missing, 1, 0, missing);
    }
  });
  return {std::move(bitmap), 0};
}

/// Real numbers can be had back from their keys, so no positions need go with those.
template <class K>
Array sort_numbers(const Lanes& lanes, bool descending) {
  const Tag tag = tag_of(lanes.values());
  NumberKeys<K> keys(lanes.values(), tag, descending);
  keys.place_tail();
  sort_rows(keys.data(), lanes.rows());
  keys.decode(keys.data(), lanes.size());
  if (keys.saw(kSawNan | kSawNegativeZero)) restore_floats(keys, lanes.values(), lanes.rows());
  return with_validity(convert(keys.array(), tag), missing_last(keys.presence(), lanes.rows()));
}

/// For each lane, the positions within it that would sort it.
Array order_of(const Lanes& lanes, bool descending) {
  const Array keys = order_keys(lanes.values(), {.descending = descending});
  Array order = new_positions(lanes.size());
  argsort_rows(data_of<const int64_t>(keys), lanes.rows(), data_of<int64_t>(order));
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

/// Counts how often each value of a narrow integer type occurs, which needs no keys.
template <class T>
Array sort_by_counting(const Array& line, bool descending) {
  constexpr int64_t kLeast = std::is_signed_v<T> ? -(int64_t{1} << (8 * sizeof(T) - 1)) : 0;
  constexpr int64_t kValues = std::is_same_v<T, bool> ? 2 : int64_t{1} << 8 * sizeof(T);
  const auto bin_of = [data = data_of<const std::byte>(line),
                       stride = line.strides()[0]](int64_t i) {
    Stored<T> value;
    std::memcpy(&value, data + i * stride, sizeof value);
    return static_cast<T>(value) - kLeast;
  };
  const int64_t count = line.shape()[0];
  const Tally tally(count, kValues, bin_of);
  const Ranges bins{kValues, 1, tally.starts().data()};
  Array sorted = new_array(line.dtype().get(), {count});
  for_row_spans(bins, 1, [&, to = data_of<T>(sorted)](int64_t first, int64_t last) {
    for (int64_t bin = first; bin < last; ++bin) {
      std::fill_n(to + (descending ? count - bins.at(bin + 1) : bins.at(bin)), bins.length(bin),
                  static_cast<T>(bin + kLeast));
    }
  });
  return sorted;
}

/// Null unless there is one lane, with more elements than their type has values.
Array sort_narrow_integers(const Lanes& lanes, bool descending) {
  const Array& line = lanes.values();
  const Tag tag = tag_of(line);
  if (lanes.rows().count != 1 || line.dtype().get() != number_type(tag)) return {};
  Array sorted;
  for_each_tag<kBool | kIntegers>([&]<Tag Which> {
    if constexpr (size_of(Which) <= 2) {
      if (tag != Which || lanes.size() >> 8 * size_of(Which) == 0) return;
      sorted = sort_by_counting<Native<Which>>(line, descending);
    }
  });
  return sorted;
}

Array sorted_values(const Array& x, const AxisSet& axes, bool descending) {
  const Tag tag = tag_of(x);
  const Lanes lanes(x, axes);
  Array sorted;
  if (processor_of(x)) {
    sorted = gather(lanes.values(), Picks::listed(order_on_device(lanes, descending, false)));
  } else if (!is_number(tag) || is_complex(tag)) {
    sorted = take_in_lanes(lanes, order_of(lanes, descending), lanes.rows());
  } else if (size_of(tag) == 8) {
    sorted = sort_numbers<int64_t>(lanes, descending);
  } else {
    sorted = sort_narrow_integers(lanes, descending);
    if (!sorted) sorted = sort_numbers<int32_t>(lanes, descending);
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
  if (along.axis + 1 == x.ndim() && is_number(tag) && !is_complex(tag) && size_of(tag) >= 4 &&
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
  const Array order = order_of(lanes, descending);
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

/// The first `count` of the positions that would sort the keys.
void select_first(const int64_t* keys, int64_t size, int64_t count, int64_t* positions) {
  if (count == 0) return;
  int64_t last = 0;
  select_keys(keys, size, count - 1, std::span(&last, 1));
  std::vector<int64_t> chosen;
  std::vector<int64_t> tied;
  for (int64_t i = 0; i < size; ++i) {
    if (keys[i] > last) continue;
    if (keys[i] < last) {
      chosen.push_back(i);
    } else if (std::ssize(tied) < count) {
      tied.push_back(i);
    }
  }
  std::vector<int64_t> lesser(chosen.size());
  for (size_t i = 0; i < chosen.size(); ++i) lesser[i] = keys[chosen[i]];
  argsort_rows(lesser.data(), {1, std::ssize(lesser)}, positions);
  for (size_t i = 0; i < chosen.size(); ++i) positions[i] = chosen[positions[i]];
  std::copy_n(tied.begin(), count - std::ssize(chosen), positions + chosen.size());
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
  const bool selects =
      rows.total() >= kLeastSelected * rows.count && kept.total() < rows.total() / 4;
  const Array source =
      selects ? order_keys(lanes.values(), {.descending = largest}) : order_of(lanes, largest);
  const Array positions = new_positions(results.size());
  for_row_spans(rows, 2, [&](int64_t first, int64_t last) {
    const auto* const from = data_of<const int64_t>(source);
    auto* const to = data_of<int64_t>(positions);
    for (int64_t row = first; row < last; ++row) {
      if (selects) {
        select_first(from + rows.at(row), rows.length(row), kept.length(row), to + kept.at(row));
      } else {
        std::copy_n(from + rows.at(row), kept.length(row), to + kept.at(row));
      }
    }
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
             .on_devices = true});
  table.add({.name = "argsort",
             .family = "sorting",
             .description = "The positions along an axis that would sort x, equals in their order.",
             .parameters = parameters,
             .body = argsort,
             .kernels = {"... * N * T -> ... * N * int64"},
             .on_devices = true});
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
