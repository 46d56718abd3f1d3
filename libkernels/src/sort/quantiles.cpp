// median and quantile.
#include <cmath>
#include <numeric>
#include <optional>

#include "engine/apply.hpp"
#include "reduce/reduction.hpp"
#include "reduce/slabs.hpp"
#include "sort/functions.hpp"
#include "sort/key_sort.hpp"
#include "sort/keys.hpp"
#include "sort/lanes.hpp"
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

/// The keys of rows by their ranks. Unless few are wanted, all are sorted.
template <class K>
class Ranking {
 public:
  Ranking(const Array& values, const Ranges& rows, size_t wanted)
      : rows_(rows), maker_(values, tag_of(values)) {
    // A row that is longer than a slab is worth more passes, so as not to be stored.
    const size_t most = rows.total() > 2 * slab_size() && rows.count == 1 ? 6 : 3;
    if (wanted <= most && rows.total() >= kLeastSelected * rows.count) return;
    sorted_.emplace(values, tag_of(values)).place_tail();
    sort_rows(sorted_->data(), rows);
  }

  const KeyMaker<K>& keys() const { return maker_; }

  /// Reads keys of a row with `present` numbers, from a rank on. False if it has a NaN.
  bool read(int64_t row, int64_t present, int64_t rank, std::span<K> keys) const {
    const int64_t start = rows_.at(row);
    if (!sorted_) return (select_keys(maker_, start, rows_.length(row), rank, keys) & kSawNan) == 0;
    const K* const lane = sorted_->data() + start;
    for (K& key : keys) key = lane[rank++];
    return !sorted_->saw(kSawNan) || lane[present - 1] != sorted_->nan_key();
  }

 private:
  const Ranges& rows_;
  KeyMaker<K> maker_;
  std::optional<NumberKeys<K>> sorted_;
};

/// For each q and then each row. A row without elements gives NaN, or an integer of no meaning.
template <class K>
Array quantiles_of(const Array& values, const Ranges& rows, std::span<const double> qs,
                   Method method) {
  const Ranking<K> ranking(values, rows, qs.size());
  const KeyMaker<K>& keys = ranking.keys();

  const int64_t size = checked_mul(std::ssize(qs), rows.count);
  const Array ends = new_array(number_type(keys.tag()), {checked_mul(size, 2)});
  K* const lows = data_of<K>(ends);
  K* const highs = lows + size;
  Array results = new_array(number_type(LAM_TAG_FLOAT64), {size});
  auto* const fractions = data_of<double>(results);
  for_row_spans(rows, 2, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      const int64_t count = keys.presence().count(rows.at(row), rows.length(row));
      bool has_value = count > 0;
      int64_t i = row;
      for (const double q : qs) {
        K pair[2] = {kGreatestKey<K>, kGreatestKey<K>};
        if (has_value) {
          const Place place(q, count, method);
          const size_t needed = place.fraction > 0 ? 2 : 1;
          has_value = ranking.read(row, count, place.rank, {pair, needed});
          fractions[i] = place.fraction;
        }
        if (!has_value) fractions[i] = NAN;
        lows[i] = has_value ? pair[0] : kGreatestKey<K>;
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

/// The same, as numbers of the type `result`, a slab of the lanes at a time.
Array quantiles_of_lanes(const Lanes& lanes, std::span<const double> qs, Method method,
                         Tag result) {
  const Ranges& rows = lanes.rows();
  const auto of_slab =
      size_of(tag_of(lanes.values())) == 8 ? quantiles_of<int64_t> : quantiles_of<int32_t>;
  if (rows.total() <= slab_size())
    return convert(of_slab(lanes.values(), rows, qs, method), result);
  Array all = new_array(number_type(result), {std::ssize(qs), rows.count});
  for_row_slabs(rows, [&](int64_t first, const Ranges& some) {
    const Array part = of_slab(values_of_slab(lanes.values(), rows, first, some), some, qs, method);
    all(Slice{}, Slice{first, first + some.count})
        .assign(convert(part, result).reshape({std::ssize(qs), some.count}));
  });
  return all;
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
  const Array all =
      quantiles_of_lanes(lanes, qs, method, result).reshape(std::span<const int64_t>(shape));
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
       .flags = LAM_FUNCTION_REDUCTION,
       .keeps_rows_apart = true});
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
