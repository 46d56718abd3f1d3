#include "reduce/reduction.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/host.hpp"
#include "engine/plan.hpp"
#include "lamina/strided.h"

namespace lamina {
namespace {

/// A view's elements as `type`, with the dimensions in this order.
Source source_of(View view, std::span<const int64_t> shape, const Ints& order, const lam_type* type,
                 const void* filler) {
  Source source;
  source.lane = source.program.load(0, type, view.optional);
  for (const int64_t dim : order) source.shape.push_back(shape[dim]);
  view.permute(order);
  source.views.push_back(std::move(view));
  source.filler = filler;
  return source;
}

Ints in_order(size_t ndim) {
  Ints order(ndim);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Ints extents_of(std::span<const int64_t> shape, std::span<const int64_t> dims) {
  Ints extents;
  for (const int64_t dim : dims) extents.push_back(shape[dim]);
  return extents;
}

/// Those of `dims` that are reduced, or those that are kept.
Ints select(std::span<const int64_t> dims, const AxisSet& axes, bool reduced) {
  Ints chosen;
  for (const int64_t dim : dims) {
    if (axes[dim] == reduced) chosen.push_back(dim);
  }
  return chosen;
}

/// The dimensions from the slowest in memory to the fastest. A view of counts has only bits.
Ints memory_order(const View& view, std::span<const int64_t> shape) {
  const bool has_values = std::any_of(view.strides.begin(), view.strides.end(),
                                      [](int64_t stride) { return stride != 0; });
  const Ints& strides = has_values ? view.strides : view.bit_strides;
  const auto key = [&](int64_t dim) {
    return std::pair(strides[dim] == 0 ? INT64_MIN : -std::abs(strides[dim]), dim);
  };
  Ints order;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] != 1) order.push_back(static_cast<int64_t>(dim));
  }
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) { return key(a) < key(b); });
  return order;
}

/// Reduces fixed dimensions, reading the view in the order of its memory.
Array fold_fixed(const Fold& fold, const lam_type* type, View view, std::span<const int64_t> shape,
                 const AxisSet& axes, const void* filler) {
  const Ints result_shape = extents_of(shape, select(in_order(shape.size()), axes, false));
  const Array result = new_array(type, std::span(result_shape));
  if (element_count(result_shape) == 0) return result;

  const Ints by_memory = memory_order(view, shape);
  size_t outer = by_memory.size();
  while (outer > 0 && !axes[by_memory[outer - 1]]) --outer;
  const auto inner = std::span(by_memory).subspan(outer);
  Ints order = select(std::span(by_memory).first(outer), axes, false);
  const int64_t groups = element_count(extents_of(shape, order));
  const Ints reduced = select(by_memory, axes, true);
  const int64_t length = element_count(extents_of(shape, reduced));
  const int64_t width = element_count(extents_of(shape, inner));
  order.append(reduced);
  order.append(inner);

  const Ints kept = select(by_memory, axes, false);
  const bool in_place = std::is_sorted(kept.begin(), kept.end());
  const Ints kept_shape = extents_of(shape, kept);
  const Array folded = in_place ? result : new_array(type, std::span(kept_shape));
  const Source source = source_of(std::move(view), shape, order, type, filler);
  if (width == 1 || length == 1) {
    fold_rows(fold, source, {groups * width, length}, data_of<std::byte>(folded));
  } else {
    fold_columns(fold, source,
                 {{groups * length, width}, {groups, length}, nullptr, {groups, width}},
                 data_of<std::byte>(folded));
  }
  if (!in_place) {
    Ints strides;
    for (const int64_t dim : kept) {
      strides.push_back(result.strides()[std::count(axes.begin(), axes.begin() + dim, false)]);
    }
    check(lam_strided_copy(folded.ndim(), kept_shape.data(), type, result.data(), strides.data(),
                           type, folded.data(), folded.strides().data()));
  }
  return result;
}

}  // namespace

Reduction::Reduction(const Array& array, const AxisSet& axes, bool skip_missing)
    : axes_(axes), skip_missing_(skip_missing), optional_(has_optional_dtype(array)) {
  const Array regular = is_strided(array) ? array : plain(array);
  const std::span<const int64_t> shape = regular.shape();
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    reduces_lists_ = reduces_lists_ || (axes[dim] && shape[dim] == LAM_RAGGED);
    has_empty_axis_ = has_empty_axis_ || (axes[dim] && shape[dim] == 0);
  }
  const int32_t depth = ragged_depth(regular);
  nested_ = split(regular, depth);
  if (depth > 0) {
    structure_.emplace(nested_.levels, axes, skip_missing);
    value_axes_.push_back(false);
  }
  value_axes_.append(std::span(axes).subspan(depth));
}

Array Reduction::fold(const Fold& fold, const lam_type* type) const {
  const Array& values = nested_.values;
  return this->fold(fold, type, View::of(values.get(), values.ndim()), fold.identity);
}

Array Reduction::fold(const Fold& fold, const lam_type* type, View view, const void* filler) const {
  const std::span<const int64_t> shape = nested_.values.shape();
  if (!structure_ || (!structure_->has_ranges() && !structure_->has_stacks())) {
    return fold_fixed(fold, type, std::move(view), shape, value_axes_, filler);
  }
  const Ints all = in_order(shape.size());
  const Ints reduced = select(all, value_axes_, true);
  const Ints kept = select(std::span(all).subspan(1), value_axes_, false);
  const int64_t width = element_count(extents_of(shape, kept));
  const auto make_partials = [&](int64_t items) {
    Ints extents = extents_of(shape, kept);
    extents.insert_at(0, items);
    return new_array(type, std::span<const int64_t>(extents));
  };

  Array partials;
  if (structure_->has_ranges()) {
    Ints order{0};
    order.append(reduced);
    order.append(kept);
    const Ranges ranges = structure_->ranges(element_count(extents_of(shape, reduced)));
    const Source source = source_of(view, shape, order, type, filler);
    partials = make_partials(ranges.count);
    if (width == 1) {
      fold_rows(fold, source, ranges, data_of<std::byte>(partials));
    } else {
      fold_columns(fold, source, {{ranges.total(), width}, ranges, nullptr, {ranges.count, width}},
                   data_of<std::byte>(partials));
    }
  } else if (!reduced.empty()) {
    partials = fold_fixed(fold, type, view, shape, value_axes_, filler);
  }
  if (!structure_->has_stacks()) return partials;

  const Array& stacked = partials ? partials : nested_.values;
  if (partials) view = View::of(partials.get(), partials.ndim());
  const Source source = source_of(view, stacked.shape(), in_order(stacked.ndim()), type, filler);
  Array result = make_partials(structure_->items());
  fold_columns(fold, source, structure_->stacks(width), data_of<std::byte>(result));
  return result;
}

/// The counts where they need no pass over the elements, or else null.
Array Reduction::count_quickly() const {
  const std::span<const int64_t> shape = nested_.values.shape();
  const Ints reduced = select(in_order(shape.size()), value_axes_, true);
  const int64_t each = element_count(extents_of(shape, reduced));
  if (structure_ && structure_->has_stacks()) return {};
  const bool has_ranges = structure_ && structure_->has_ranges();
  if (!optional_ && !has_ranges) return host_array(Value(each), LAM_TAG_FLOAT64);

  // Each result must have a range of the elements in C order, and long enough to count by words.
  Ints extents = extents_of(shape, select(in_order(shape.size()), value_axes_, false));
  const Ranges ranges =
      has_ranges ? structure_->ranges(each) : Ranges{element_count(extents), each};
  const View view = View::of(nested_.values.get(), shape.size());
  if (optional_) {
    const bool is_tail =
        has_ranges ? extents.size() == 1 : reduced.empty() || reduced[0] == std::ssize(extents);
    if (!is_tail || ranges.total() <= 32 * ranges.count) return {};
  }
  const Walk bits = optional_ ? Walk(shape, view.bit_strides) : Walk();
  if (optional_ && bits.inner_extent() != ranges.total()) return {};
  if (has_ranges) {
    std::fill(extents.begin(), extents.end(), 1);
    extents[0] = ranges.count;
  }
  const Array counts = new_array(number_type(LAM_TAG_FLOAT64), std::span<const int64_t>(extents));
  auto* const count = data_of<double>(counts);
  for (int64_t i = 0; i < ranges.count; ++i) {
    const int64_t length = ranges.length(i);
    int64_t present = length;
    if (optional_) {
      const int64_t stride = bits.inner_stride();
      present =
          lam_bits_count(view.bitmap, view.bit_offset + ranges.at(i) * stride, stride, length);
    }
    count[i] = skip_missing_ || present == length ? static_cast<double>(present) : NAN;
  }
  return counts;
}

const Array& Reduction::counts() {
  if (!counts_) counts_ = count_quickly();
  if (counts_) return counts_;
  // The sum of a one for each element that is present.
  static constexpr double kOne = 1;
  const double filler = skip_missing_ ? 0 : NAN;
  const lam_type* const type = number_type(LAM_TAG_FLOAT64);
  View view = View::of(nested_.values.get(), nested_.values.ndim());
  const View ones = View::constant(type, &kOne, view.strides.size());
  view.type = ones.type;
  view.data = ones.data;
  view.strides = ones.strides;
  counts_ = fold(sum_folds()[LAM_TAG_FLOAT64], type, std::move(view), &filler);
  return counts_;
}

Array Reduction::finish(Array values, bool needs_elements, bool keepdims) {
  const bool by_counts = (needs_elements && may_lack_elements()) || (optional_ && !skip_missing_);
  const bool by_lists = structure_ && structure_->optional();
  if (by_counts || by_lists) {
    const int64_t count = element_count(values.shape());
    const int64_t width = structure_ ? element_count(values.shape().subspan(1)) : 1;
    const Array tally = by_counts ? counts().broadcast(values.shape()).contiguous() : Array();
    const double* const elements = data_of<const double>(tally);
    const double least = needs_elements ? 1 : 0;
    values = with_validity(values, make_validity(count, [&](int64_t i) {
                             return (!by_counts || elements[i] >= least) &&
                                    (!by_lists || !structure_->is_missing(i / width));
                           }));
  }
  if (keepdims) {
    Ints shape(values.shape());
    for (size_t dim = 0; dim < value_axes_.size(); ++dim) {
      if (value_axes_[dim]) shape.insert_at(dim, 1);
    }
    values = values.reshape(std::span<const int64_t>(shape));
  }
  if (!structure_) return values;
  std::vector<Level> levels;
  for (size_t dim = 0; dim < nested_.levels.size(); ++dim) {
    if (keepdims || !axes_[dim]) levels.push_back(structure_->levels()[dim]);
  }
  return levels.empty() ? values.reshape(values.shape().subspan(1)) : join(levels, values);
}

std::vector<Parameter> reduction_parameters() {
  return {
      positional("x", kAcceptsArray | kAcceptsNumber), parameter("axis", kAcceptsInts) = Value(),
      keyword("dtype", kAcceptsType) = Value(),        keyword("keepdims", kAcceptsFlag) = false,
      keyword("skip_missing", kAcceptsFlag) = true,    out_parameter()};
}

}  // namespace lamina
