// bincount and histogram.
#include <cmath>
#include <numeric>

#include "engine/apply.hpp"
#include "engine/host.hpp"
#include "lamina/strided.h"
#include "sort/columns.hpp"
#include "sort/functions.hpp"
#include "sort/lanes.hpp"
#include "sort/work.hpp"

namespace lamina {
namespace {

void require_reals(const Array& array, std::string_view name) {
  if (!is_number(tag_of(array)) || is_complex(tag_of(array))) {
    fail(LAM_ERROR_TYPE, "{} must have real numbers, not {}", name, array.dtype().str());
  }
}

/// Numbers as the C type T, with weights if there are any.
template <class T>
class Samples {
 public:
  Samples(const Array& x, const Array& weights) : Samples(pair(x, weights)) {}

  int64_t size() const { return values_.shape()[0]; }
  bool weighted() const { return static_cast<bool>(weights_); }

  /// Calls `visit(values, weights, count)` for tiles of those that are present, with their weights.
  void for_tiles(int64_t begin, int64_t end, const auto& visit) const {
    T values[kTile];
    double weights[kTile];
    for (; begin < end; begin += kTile) {
      int64_t count = std::min(kTile, end - begin);
      read(values_, kTag, begin, count, values);
      if (weights_) read(weights_, LAM_TAG_FLOAT64, begin, count, weights);
      if (present_.optional()) {
        const int64_t all = std::exchange(count, 0);
        for (int64_t i = 0; i < all; ++i) {
          values[count] = values[i];
          if (weights_) weights[count] = weights[i];
          count += present_(begin + i);
        }
      }
      visit(values, weights, count);
    }
  }

  /// The least and the greatest, or a NaN for both if there is one. The reverse if there are none.
  std::pair<T, T> extremes() const {
    if (present_.count(0, size()) == 0) return {1, 0};
    const auto reduce = [&](const char* name) {
      T number{};
      const Array result = call(name, {values_});
      lam_convert(number_type(kTag), &number, 0, result.dtype().get(), result.data(), 0, 1);
      return number;
    };
    return {reduce("min"), reduce("max")};
  }

  /// The count or the weight in each bin. `find(values, count, room)` returns the bins of a tile,
  /// with `bins` for none.
  Array add_up(int64_t bins, const auto& find) const {
    return weighted() ? add_up<double>(LAM_TAG_FLOAT64, bins, find)
                      : add_up<int64_t>(LAM_TAG_INT64, bins, find);
  }

 private:
  static constexpr Tag kTag = std::is_integral_v<T> ? LAM_TAG_INT64 : LAM_TAG_FLOAT64;

  explicit Samples(std::pair<Array, Array> both)
      : values_(std::move(both.first)), weights_(std::move(both.second)), present_(values_) {}

  /// Both in one dimension, broadcast together, and missing where either is.
  static std::pair<Array, Array> pair(const Array& x, const Array& weights) {
    if (!weights) return {flat_values(x), Array()};
    require_reals(weights, "weights");
    if (x.is(LAM_ARRAY_STRIDED) && !has_optional_dtype(weights) &&
        Ints(x.shape()) == Ints(weights.shape())) {
      return {flat_values(x), flat_values(weights)};
    }
    const Loop copy_both = [](void*, void* const* tiles, int64_t count) -> lam_error* {
      for (int64_t i = 0; i < count; ++i) {
        const T value = static_cast<const T*>(tiles[0])[i];
        static_cast<double*>(tiles[3])[i] = static_cast<const double*>(tiles[1])[i];
        std::memcpy(static_cast<T*>(tiles[2]) + i, &value, sizeof value);
      }
      return nullptr;
    };
    Kernel kernel;
    kernel.types = {number_type(kTag), number_type(LAM_TAG_FLOAT64), number_type(kTag),
                    number_type(LAM_TAG_FLOAT64)};
    kernel.input_count = 2;
    kernel.plain = Routine(copy_both);
    const Value operands[] = {x, weights};
    const lam_value* const pointers[] = {&operands[0], &operands[1]};
    Array results[2];
    run_kernel(kernel, pointers, results);
    return {flat_values(results[0]), flat_values(results[1])};
  }

  static void read(const Array& column, Tag tag, int64_t start, int64_t count, void* tile) {
    const int64_t stride = column.strides()[0];
    lam_convert(number_type(tag), tile, size_of(tag), lam_array_dtype(column.get()),
                data_of<std::byte>(column) + start * stride, stride, count);
  }

  template <class Sum>
  Array add_up(Tag tag, int64_t bins, const auto& find) const {
    // The parts depend on the sizes alone, so the sums do not depend on the number of threads.
    const int64_t room = checked_add(bins, 1);
    const int64_t parts = std::clamp<int64_t>(size() / std::max<int64_t>(room, 4096) / 4, 1, 64);
    const Array all = Array::empty(Type::primitive(tag), {parts, checked_add(room, 16)});
    for_parts(size(), parts, 2, [&](int64_t part, int64_t begin, int64_t end) {
      Sum* const sums = data_of<Sum>(all) + part * all.shape()[1];
      for_tiles(begin, end, [&](const T* values, const double* weights, int64_t count) {
        int64_t tile[kTile];
        const int64_t* const found = find(values, count, tile);
        for (int64_t i = 0; i < count; ++i) {
          if constexpr (std::is_integral_v<Sum>) {
            ++sums[found[i]];
          } else {
            sums[found[i]] += weights[i];
          }
        }
      });
    });
    const Array sums = all(Slice{}, Slice{0, bins});
    return parts == 1 ? sums[0] : call("sum", {sums}, {{"axis", 0}});
  }

  Array values_;
  Array weights_;
  Presence present_;
};

void bincount(Call& call) {
  Array x = call.array("x");
  if (tag_of(x) == LAM_TAG_CATEGORICAL) {
    fail(LAM_ERROR_TYPE, "x must have integers; unique_counts counts categoricals");
  }
  if (tag_of(x) != LAM_TAG_BOOL && !is_integer(tag_of(x))) {
    const Array values = flat_values(x);
    // A list without numbers is inferred to have floats.
    if (!is_number(tag_of(x)) || Presence(values).count(0, values.shape()[0]) > 0) {
      fail(LAM_ERROR_TYPE, "x must have integers, not {}", x.dtype().str());
    }
  }
  if (tag_of(x) == LAM_TAG_UINT64) {
    x = run_kernel(conversion_kernel(LAM_TAG_UINT64, LAM_TAG_INT64, true), {x});
  }
  const int64_t least_bins = call.integer("minlength");
  if (least_bins < 0)
    fail(LAM_ERROR_VALUE, "minlength must not be negative, but is {}", least_bins);
  const Samples<int64_t> samples(x, call.array("weights"));
  const auto [least, greatest] = samples.extremes();
  if (least < 0) fail(LAM_ERROR_VALUE, "x must not be negative, but has {}", least);
  const int64_t bins = std::max(least_bins, least > greatest ? 0 : checked_add(greatest, 1));
  const auto find = [](const int64_t* values, int64_t, int64_t*) { return values; };
  give_results(call, {samples.add_up(bins, find)});
}

std::pair<double, double> read_range(const Call& call, const Samples<double>& samples) {
  std::pair<double, double> range{0, 1};
  if (const Array given = call.array("range")) {
    if (given.ndim() > 1 || is_number(tag_of(given)) != (given.ndim() == 1) ||
        given.length() != 2) {
      fail(LAM_ERROR_TYPE, "range must be two numbers, not {}", given.pattern().str());
    }
    const auto end = [&](int side) {
      require_reals(given[side], "range");
      const lam_value number = host_value(convert(given[side], LAM_TAG_FLOAT64));
      return number.kind == LAM_VALUE_NONE ? NAN : number.real;
    };
    range = {end(0), end(1)};
  } else if (const auto extremes = samples.extremes(); !(extremes.first > extremes.second)) {
    range = extremes;
  }
  if (!std::isfinite(range.first) || !std::isfinite(range.second) || range.first > range.second) {
    fail(LAM_ERROR_VALUE, "the range from {} to {} {}", range.first, range.second,
         call.is_none("range") ? "that x has is not finite; give one as range"
                               : "must be finite and must not decrease");
  }
  if (range.first == range.second) return {range.first - 0.5, range.second + 0.5};
  return range;
}

Array equal_edges(const Call& call, const Samples<double>& samples) {
  const int64_t bins = call.integer("bins");
  if (bins < 1) fail(LAM_ERROR_VALUE, "bins must be positive, but is {}", bins);
  const auto [low, high] = read_range(call, samples);
  Array result = new_array(number_type(LAM_TAG_FLOAT64), {checked_add(bins, 1)});
  auto* const edges = data_of<double>(result);
  const double step = (high - low) / static_cast<double>(bins);
  for (int64_t i = 0; i <= bins; ++i) {
    edges[i] = i == bins ? high : static_cast<double>(i) * step + low;
    if (i > 0 && !(edges[i] > edges[i - 1])) {
      fail(LAM_ERROR_VALUE, "float64 cannot cut the range from {} to {} into {} bins", low, high,
           bins);
    }
  }
  return result;
}

Array given_edges(const Array& given) {
  require_reals(given, "bins");
  const int64_t count = given.shape()[0];
  if (given.ndim() != 1 || count < 2 || Presence(given).count(0, count) < count) {
    fail(LAM_ERROR_VALUE, "bins must be a count, or two or more edges with none missing, not {}",
         given.pattern().str());
  }
  Array result = dense_numbers(given, LAM_TAG_FLOAT64).copy();
  const auto* const edges = data_of<const double>(result);
  for (int64_t i = 1; i < count; ++i) {
    if (!(edges[i] >= edges[i - 1])) {
      fail(LAM_ERROR_VALUE, "bins must not decrease, but have {} after {}, at [{}]", edges[i],
           edges[i - 1], i);
    }
  }
  return result;
}

/// Finds bins between edges. Each has its lower edge, and the last has both.
void find_bins(const double* edges, int64_t bins, bool is_even, const double* values, int64_t count,
               int64_t* found) {
  const double low = edges[0];
  const double high = edges[bins];
  if (const double scale = static_cast<double>(bins) / (high - low);
      is_even && std::isfinite(scale)) {
    for (int64_t i = 0; i < count; ++i) {
      // Rounding can make the estimate wrong, so the edges have the last word.
      const double value = std::min(std::max(low, values[i]), high);
      int64_t bin = std::min(static_cast<int64_t>((value - low) * scale), bins - 1);
      while (value < edges[bin]) --bin;
      while (value >= edges[bin + 1] && bin + 1 < bins) ++bin;
      found[i] = bin;
    }
  } else {
    std::fill_n(found, count, 0);
    for (int64_t left = bins; left > 1; left -= left / 2) {
      const int64_t half = left / 2;
      for (int64_t i = 0; i < count; ++i)
        found[i] += -int64_t{edges[found[i] + half] <= values[i]} & half;
    }
  }
  for (int64_t i = 0; i < count; ++i) {
    const int64_t inside = -int64_t{(values[i] >= low) & (values[i] <= high)};
    found[i] = bins + ((found[i] - bins) & inside);
  }
}

void histogram(Call& call) {
  const Array x = call.array("x");
  require_reals(x, "x");
  const Samples<double> samples(x, call.array("weights"));
  const bool is_even = call.array("bins").ndim() == 0;
  const Array edges = is_even ? equal_edges(call, samples) : given_edges(plain(call.array("bins")));
  const int64_t bins = edges.shape()[0] - 1;
  Array sums = samples.add_up(bins, [&](const double* values, int64_t count, int64_t* found) {
    find_bins(data_of<const double>(edges), bins, is_even, values, count, found);
    return found;
  });
  if (call.flag("density")) {
    const Array widths = apply("subtract", {edges[Slice{1}], edges[Slice{0, bins}]});
    sums = apply("divide", {apply("divide", {sums, widths}), lamina::call("sum", {sums})});
  }
  give_results(call, {sums, edges});
}

}  // namespace

void add_histograms(Table& table) {
  table.add({.name = "bincount",
             .family = "sets and groups",
             .description = "How often each integer from 0 on occurs, or the sum of its weights.",
             .parameters = {positional("x", kAcceptsArray),
                            parameter("weights", kAcceptsElements) = Value(),
                            parameter("minlength", kAcceptsInt) = 0, out_parameter()},
             .body = bincount,
             .kernels = {"N * int64 -> K * int64", "N * int64, N * float64 -> K * float64"}});
  table.add(
      {.name = "histogram",
       .family = "sets and groups",
       .description = "How many elements, or how much weight, each bin has, and the bins' edges.",
       .parameters = {positional("x", kAcceptsArray), parameter("bins", kAcceptsInt) = 10,
                      parameter("range", kAcceptsArray) = Value(),
                      parameter("density", kAcceptsFlag) = false,
                      parameter("weights", kAcceptsElements) = Value(), outs_parameter()},
       .body = histogram,
       .kernels = {"N * float64 -> K * int64, E * float64",
                   "N * float64, N * float64 -> K * float64, E * float64"},
       .output_count = 2});
}

}  // namespace lamina
