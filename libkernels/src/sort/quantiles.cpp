// median and quantile.
#include <cmath>
#include <numeric>

#include "engine/apply.hpp"
#include "reduce/reduction.hpp"
#include "sort/functions.hpp"
#include "sort/key_sort.hpp"
#include "sort/keys.hpp"
#include "sort/lanes.hpp"
#include "sort/slabs.hpp"
#include "sort/work.hpp"

namespace lamina {
namespace {

enum class Method : uint8_t { kLinear, kMidpoint, kLower, kHigher, kNearest };

/// A quantile lies so far from the element of a rank to the next.
struct Place {
  Place(double q, int64_t count, Method method) {
    double exact = q * static_cast<double>(count - 1);
    if (method == Method::kHigher) exact = std::ceil(exact);
    if (method == Method::kNearest) exact = std::nearbyint(exact);
    rank = std::min(static_cast<int64_t>(exact), count - 1);
    fraction =
        rank + 1 == count || method == Method::kLower ? 0 : exact - static_cast<double>(rank);
    if (method == Method::kMidpoint && fraction > 0) fraction = 0.5;
  }

  int64_t rank;
  double fraction;
};

/// NumPy's arithmetic, except where that makes a NaN of infinities or overflows.
double interpolate(double low, double high, double fraction, Method method) {
  if (fraction == 0 || low == high) return low;
  if (method == Method::kMidpoint && std::isfinite(low + high)) return (low + high) / 2;
  const double distance = high - low;
  if (!std::isfinite(distance)) return low * (1 - fraction) + high * fraction;
  return fraction < 0.5 ? low + distance * fraction : high - distance * (1 - fraction);
}

/// For each q and then each lane. A lane without elements gives NaN, or an integer of no meaning.
template <class K>
Array quantiles_of(const Lanes& lanes, std::span<const double> qs, Method method) {
  const Ranges& rows = lanes.rows();
  NumberKeys<K> keys(lanes.values(), tag_of(lanes.values()));
  keys.place_tail();
  const bool selects = qs.size() <= 3 && rows.total() >= kLeastSelected * rows.count;
  if (!selects) sort_rows(keys.data(), rows);

  const int64_t size = checked_mul(std::ssize(qs), rows.count);
  const Array ends = new_array(number_type(keys.tag()), {checked_mul(size, 2)});
  K* const lows = data_of<K>(ends);
  K* const highs = lows + size;
  Array results = new_array(number_type(LAM_TAG_FLOAT64), {size});
  auto* const fractions = data_of<double>(results);
  const bool has_nans = keys.saw(kSawNan);
  for_row_spans(rows, 2, [&, all = keys.data()](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      const std::span<const K> lane(all + rows.at(row), rows.length(row));
      const int64_t count = keys.presence().count(rows.at(row), rows.length(row));
      const bool is_nan =
          has_nans && count > 0 &&
          (selects ? std::find(lane.begin(), lane.end(), keys.nan_key()) != lane.end()
                   : lane[count - 1] == keys.nan_key());
      int64_t i = row;
      for (const double q : qs) {
        K pair[2] = {kGreatestKey<K>, kGreatestKey<K>};
        fractions[i] = NAN;
        if (count > 0 && !is_nan) {
          const Place place(q, count, method);
          const size_t needed = place.fraction > 0 ? 2 : 1;
          if (selects) {
            select_keys(lane.data(), std::ssize(lane), place.rank, std::span(pair, needed));
          } else {
            pair[0] = lane[place.rank];
            pair[1] = lane[place.rank + needed - 1];
          }
          fractions[i] = place.fraction;
        }
        lows[i] = pair[0];
        highs[i] = pair[1];
        i += rows.count;
      }
    }
  });
  keys.decode(lows, 2 * size);
  if (method >= Method::kLower) return ends[Slice{0, size}];
  const Array wide = dense_numbers(ends, LAM_TAG_FLOAT64);
  for_spans(size, 2, [&, end = data_of<const double>(wide)](int64_t begin, int64_t last) {
    for (int64_t i = begin; i < last; ++i) {
      if (!std::isnan(fractions[i]))
        fractions[i] = interpolate(end[i], end[size + i], fractions[i], method);
    }
  });
  return results;
}

std::vector<Array> reduce_slab(const Call& call, const Array& x, const AxisSet& axes,
                               std::span<const double> qs, Method method) {
  const Tag tag = tag_of(x);
  const Tag result = is_float(tag) || method >= Method::kLower ? tag : LAM_TAG_FLOAT64;
  Reduction reduction(x, axes, call.flag("skip_missing"));
  if (!is_float(result) && reduction.has_empty_axis() && !reduction.may_lack_elements()) {
    fail(LAM_ERROR_VALUE, "an axis of shape {} that is reduced has no elements",
         describe_shape(x.shape()));
  }
  const Lanes lanes(x, axes);
  Ints shape(lanes.shape());
  shape.insert_at(0, std::ssize(qs));
  const Array all = convert(size_of(tag) == 8 ? quantiles_of<int64_t>(lanes, qs, method)
                                              : quantiles_of<int32_t>(lanes, qs, method),
                            result)
                        .reshape(std::span<const int64_t>(shape));
  std::vector<Array> results;
  for (size_t i = 0; i < qs.size(); ++i) {
    results.push_back(reduction.finish(all[i], true, call.flag("keepdims")));
  }
  return results;
}

/// One result for each q.
std::vector<Array> reduce(const Call& call, std::span<const double> qs, Method method) {
  const Array x = call.array("x");
  if (!is_number(tag_of(x)) || is_complex(tag_of(x))) {
    fail(LAM_ERROR_TYPE, "x must have real numbers, not {}", x.dtype().str());
  }
  const AxisSet axes = read_axes(call, "axis", x.ndim());
  return by_slabs(x, axes,
                  [&](const Array& slab) { return reduce_slab(call, slab, axes, qs, method); });
}

void median(Call& call) {
  constexpr double kHalf[] = {0.5};
  give_results(call, reduce(call, kHalf, Method::kMidpoint));
}

void quantile(Call& call) {
  const auto method = static_cast<Method>(
      read_choice(call, "method", {"linear", "midpoint", "lower", "higher", "nearest"}));
  const Array q = plain(call.array("q"));
  if (q.ndim() > 1 || !is_number(tag_of(q)) || is_complex(tag_of(q)) || ragged_depth(q) > 0) {
    fail(LAM_ERROR_TYPE, "q must be a real number or a list of them, not {}", q.pattern().str());
  }
  const Array given = flat_values(q);
  const Array dense = dense_numbers(given, LAM_TAG_FLOAT64);
  std::vector<double> qs(data_of<double>(dense), data_of<double>(dense) + given.shape()[0]);
  const Presence present(given);
  for (int64_t i = 0; i < std::ssize(qs); ++i) {
    if (!present(i) || !(qs[i] >= 0 && qs[i] <= 1)) {
      fail(LAM_ERROR_VALUE, "q must be from 0 to 1, not {}", given[i].str());
    }
  }
  if (qs.empty()) qs.push_back(0);  // for the shape of the rest
  const std::vector<Array> results = reduce(call, qs, method);
  if (q.ndim() == 0) return give_results(call, results);
  const Array stacked = lamina::call("stack", {Value::arrays(results)});
  give_results(call, {stacked[Slice{0, given.shape()[0]}]});
}

}  // namespace

void add_quantiles(Table& table) {
  const Parameter x = positional("x", kAcceptsElements);
  const Parameter axis = parameter("axis", kAcceptsInts) = Value();
  const Parameter keepdims = keyword("keepdims", kAcceptsFlag) = false;
  const Parameter skip_missing = keyword("skip_missing", kAcceptsFlag) = true;
  const std::vector<std::string> kernels{"... * N * float32 -> ... * float32",
                                         "... * N * float64 -> ... * float64"};
  table.add(
      {.name = "median",
       .family = "reductions",
       .description = "The middle of the sorted elements along some axes; NaN if there is one.",
       .parameters = {x, axis, keepdims, skip_missing, out_parameter()},
       .body = median,
       .kernels = kernels,
       .flags = LAM_FUNCTION_REDUCTION});
  table.add({.name = "quantile",
             .family = "reductions",
             .description =
                 "The value that the share q of the elements along some axes lies below; "
                 "a list of shares gives a leading dimension.",
             .parameters = {x, parameter("q", kAcceptsElements), axis,
                            keyword("method", kAcceptsText) = "linear", keepdims, skip_missing,
                            out_parameter()},
             .body = quantile,
             .kernels = kernels,
             .flags = LAM_FUNCTION_REDUCTION});
}

}  // namespace lamina
