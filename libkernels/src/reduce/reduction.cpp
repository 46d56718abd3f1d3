#include "reduce/reduction.hpp"

#include <algorithm>
#include <cmath>

#include "engine/device_job.hpp"
#include "engine/host.hpp"
#include "engine/plan.hpp"
#include "lamina/strided.h"
#include "lamina/support/guard.hpp"
#include "reduce/computed.hpp"
#include "reduce/dimensions.hpp"

namespace lamina {

/// What is folded: a view's elements as `type`, or what a kernel makes of several views.
struct Terms {
  Device device;
  const lam_type* type;
  const void* filler;
  View view;
  const Computed* computed = nullptr;  // takes the view's place, which still gives the order
  const Kernel* kernel = nullptr;
  View second{};
};

namespace {

/// The terms with the dimensions in this order.
Source source_of(const Terms& terms, std::span<const int64_t> shape, const Ints& order) {
  Source source = terms.computed != nullptr ? terms.computed->source : Source();
  source.shape = Ints(shape);
  source.filler = terms.filler;
  source.device = terms.device;
  const auto load = [&](const View& view, const lam_type* type) {
    source.views.push_back(view);
    return source.program.load(static_cast<int32_t>(source.views.size() - 1), type, view.optional);
  };
  const Kernel* const kernel = terms.kernel;
  const lam_type* const type = kernel != nullptr ? kernel->types[0] : terms.type;
  source.lane = terms.computed != nullptr ? source.program.convert(source.lane, type)
                                          : load(terms.view, type);
  if (kernel != nullptr) {
    Lane inputs[2] = {source.lane, {}};
    if (kernel->input_count == 2) inputs[1] = load(terms.second, kernel->types[1]);
    source.program.apply(*kernel, {inputs, kernel->input_count}, {&source.lane, 1});
  }
  reorder(source, order);
  return source;
}

/// Reduces fixed dimensions, reading the view in the order of its memory.
Array fold_fixed(const Fold& fold, const Terms& terms, std::span<const int64_t> shape,
                 const AxisSet& axes) {
  const lam_type* const type = terms.type;
  const Ints result_shape = extents_of(shape, dims_where(in_order(shape.size()), axes, false));
  const Array result = new_array(type, std::span(result_shape), terms.device);
  if (element_count(result_shape) == 0) return result;

  const Ints by_memory = memory_order(terms.view, shape);
  size_t outer = by_memory.size();
  while (outer > 0 && !axes[by_memory[outer - 1]]) --outer;
  const auto inner = std::span(by_memory).subspan(outer);
  Ints order = dims_where(std::span(by_memory).first(outer), axes, false);
  const int64_t groups = element_count(extents_of(shape, order));
  const Ints reduced = dims_where(by_memory, axes, true);
  const int64_t length = element_count(extents_of(shape, reduced));
  const int64_t width = element_count(extents_of(shape, inner));
  order.append(reduced);
  order.append(inner);

  const Ints kept = dims_where(by_memory, axes, false);
  const bool in_place = std::is_sorted(kept.begin(), kept.end());
  const Ints kept_shape = extents_of(shape, kept);
  const Array folded = in_place ? result : new_array(type, std::span(kept_shape), terms.device);
  const Source source = source_of(terms, shape, order);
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
    lam_place place{};
    lam_array_places(result.get(), &place, nullptr);
    place.strides = strides.data();
    Array::wrap(result.dtype(), std::span(kept_shape), place).assign(folded);
  }
  return result;
}

/// A bit for each row that is not empty, which needs no counting.
Validity rows_with_elements(const Ranges& rows) {
  if (rows.offsets == nullptr)
    return make_validity(rows.count, [&](int64_t) { return rows.scale > 0; });
  Block block = Block::allocate(ceil_div(rows.count, 64) * 8);
  share_range(rows.count, 64, rows.count / 2, [&](int64_t start, int64_t end) {
    for (; start < end; start += 64) {
      const int64_t* const offsets = rows.offsets + start;
      const int64_t count = std::min<int64_t>(64, end - start);
      uint64_t word = 0;
      for (int64_t first = 0; first < count && offsets[first] != offsets[count]; first += 8) {
        const int64_t last = std::min(first + 8, count);
        uint64_t byte = 0;
#pragma GCC unroll 8
        for (int64_t i = offsets[first] == offsets[last] ? first : last; i > first; --i) {
          byte = 2 * byte + (offsets[i] != offsets[i - 1] ? 1 : 0);
        }
        word |= byte << first;
      }
      block.data<uint64_t>()[start / 64] = word;
    }
  });
  return {std::move(block), 0};
}

}  // namespace

Reduction::Reduction(const Array& array, const AxisSet& axes, bool skip_missing)
    : axes_(axes),
      skip_missing_(skip_missing),
      device_(processor_of(array)),
      optional_(has_optional_dtype(array)) {
  const Array regular = is_strided(array) ? array : plain(array);
  nested_ = split(regular, ragged_depth(regular));
  find_structure();
}

Reduction::Reduction(const Computed& elements, const AxisSet& axes, bool skip_missing)
    : axes_(axes),
      skip_missing_(skip_missing),
      device_(elements.source.device),
      computed_(&elements),
      optional_(elements.optional()) {
  const Array one = new_array(number_type(lam_type_tag(elements.type()), optional_), {});
  nested_ = {elements.levels, one.broadcast(std::span(elements.source.shape))};
  find_structure();
}

void Reduction::find_structure() {
  const size_t depth = nested_.levels.size();
  const std::span<const int64_t> below = nested_.values.shape().last(axes_.size() - depth);
  for (size_t dim = 0; dim < axes_.size(); ++dim) {
    const int64_t extent = dim < depth ? nested_.levels[dim].extent() : below[dim - depth];
    reduces_lists_ = reduces_lists_ || (axes_[dim] && extent == LAM_RAGGED);
    has_empty_axis_ = has_empty_axis_ || (axes_[dim] && extent == 0);
  }
  if (depth > 0) {
    structure_.emplace(nested_.levels, axes_, skip_missing_);
    value_axes_.push_back(false);
  }
  value_axes_.append(std::span<const bool>(axes_).subspan(depth));
}

View Reduction::view_of_values() const {
  const Array& values = nested_.values;
  return computed_ != nullptr ? computed_->guide() : View::of(values.get(), values.ndim());
}

Array Reduction::fold(const Fold& fold, const lam_type* type) const {
  return this->fold(fold, Terms{device_, type, fold.identity, view_of_values(), computed_});
}

Array Reduction::fold(const Fold& fold, const Kernel& kernel, const Array& partials) const {
  return this->fold(
      fold, Terms{device_, kernel.types.back(), fold.identity, view_of_values(), computed_, &kernel,
                  partials ? view_over_elements(partials) : View()});
}

Ints Reduction::partial_shape() const {
  const std::span<const int64_t> shape = nested_.values.shape();
  Ints extents = extents_of(shape, dims_where(in_order(shape.size()), value_axes_, false));
  if (structure_) extents[0] = structure_->items();
  return extents;
}

/// For each element, the partial result that it goes into.
View Reduction::view_over_elements(const Array& partials) const {
  View view = View::of(partials.get(), partials.ndim());
  for (size_t dim = 0; dim < value_axes_.size(); ++dim) {
    if (!value_axes_[dim]) continue;
    view.strides.insert_at(dim, 0);
    view.bit_strides.push_back(0);
  }
  if (!has_ranges() && !has_stacks()) return view;
  Spread spread{nested_.levels.back().offsets(), {}, has_ranges() ? 0 : 1};
  if (has_stacks()) {
    spread.starts = has_ranges() ? structure_->destinations() : structure_->first_destinations();
  }
  if (const Ranges ranges = structure_->ranges(1);
      has_ranges() && ranges.offsets != spread.offsets.data()) {
    spread.offsets = make_offsets(ranges.count, [&](int64_t* offsets) {
      std::copy_n(ranges.offsets, ranges.count + 1, offsets);
    });
  }
  view.spread = std::make_shared<Spread>(std::move(spread));
  return view;
}

Array Reduction::fold(const Fold& fold, const Terms& terms) const {
  const std::span<const int64_t> shape = nested_.values.shape();
  if (!has_ranges() && !has_stacks()) return fold_fixed(fold, terms, shape, value_axes_);
  const Ints all = in_order(shape.size());
  const Ints reduced = dims_where(all, value_axes_, true);
  const Ints kept = dims_where(std::span(all).subspan(1), value_axes_, false);
  const int64_t width = element_count(extents_of(shape, kept));
  const auto make_partials = [&](int64_t items) {
    Ints extents = extents_of(shape, kept);
    extents.insert_at(0, items);
    return new_array(terms.type, std::span<const int64_t>(extents), device_);
  };

  Array partials;
  // A spread needs the first dimension to stay first, which fold_fixed does not promise.
  const bool spreads = terms.second.spread || (computed_ != nullptr && computed_->has_spread());
  if (has_ranges() || (spreads && !reduced.empty())) {
    Ints order{0};
    order.append(reduced);
    order.append(kept);
    const int64_t each = element_count(extents_of(shape, reduced));
    const Ranges ranges = has_ranges() ? structure_->ranges(each) : Ranges{shape[0], each};
    const Source source = source_of(terms, shape, order);
    partials = make_partials(ranges.count);
    if (width == 1) {
      fold_rows(fold, source, ranges, data_of<std::byte>(partials));
    } else {
      fold_columns(fold, source, {{ranges.total(), width}, ranges, nullptr, {ranges.count, width}},
                   data_of<std::byte>(partials));
    }
  } else if (!reduced.empty()) {
    partials = fold_fixed(fold, terms, shape, value_axes_);
  }
  if (!has_stacks()) return partials;

  const Array& stacked = partials ? partials : nested_.values;
  const Source source = source_of(
      partials ? Terms{device_, terms.type, nullptr, View::of(partials.get(), partials.ndim())}
               : terms,
      stacked.shape(), in_order(stacked.ndim()));
  Array result = make_partials(structure_->items());
  fold_columns(fold, source, structure_->stacks(width), data_of<std::byte>(result));
  return result;
}

/// The counts where they need no pass over the elements, or else null.
Array Reduction::count_quickly() const {
  const std::span<const int64_t> shape = nested_.values.shape();
  const Ints reduced = dims_where(in_order(shape.size()), value_axes_, true);
  const int64_t each = element_count(extents_of(shape, reduced));
  if (has_stacks() || (optional_ && computed_ != nullptr)) return {};
  const bool has_ranges = this->has_ranges();
  if (!optional_ && !has_ranges) return host_array(Value(each), LAM_TAG_FLOAT64);
  if (device_) return {};

  // Each result must have a range of the elements in C order, and long enough to count by words.
  Ints extents = extents_of(shape, dims_where(in_order(shape.size()), value_axes_, false));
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
  if (device_) {
    Kernel one{{number_type(tag_of(nested_.values)), type}, 1, {}, {}};
    one.plain.formula = "T formula(First) { return 1; }";
    one.plain.formula_tag = LAM_TAG_FLOAT64;
    counts_ = fold(sum_folds()[LAM_TAG_FLOAT64],
                   Terms{device_, type, &filler, view_of_values(), computed_, &one});
    return counts_;
  }
  View view = View::of(nested_.values.get(), nested_.values.ndim());
  const View ones = View::constant(type, &kOne, view.strides.size());
  if (optional_ && computed_ != nullptr) {
    Computed masked = *computed_;
    Source& source = masked.source;
    const auto operand = static_cast<int32_t>(source.views.size());
    source.views.push_back(ones);
    source.lane.values = source.program.load(operand, type, false).values;
    counts_ =
        fold(sum_folds()[LAM_TAG_FLOAT64], Terms{{}, type, &filler, view_of_values(), &masked});
    return counts_;
  }
  view.type = ones.type;
  view.data = ones.data;
  view.strides = ones.strides;
  counts_ = fold(sum_folds()[LAM_TAG_FLOAT64], Terms{{}, type, &filler, std::move(view)});
  return counts_;
}

Validity Reduction::presence_on_device(const Array& values, bool by_counts, double least,
                                       std::optional<bool> decisive) {
  DeviceJob job(device_, values.shape());
  backend::Register present = backend::kNone;
  if (by_counts) {
    present = job.call("bool formula(T count, T least) { return count >= least; }", LAM_TAG_FLOAT64,
                       {job.read(counts()), job.constant(least)}, {LAM_TAG_BOOL});
  }
  if (structure_ && structure_->optional()) {
    std::vector<int64_t> missing(structure_->items());
    for (int64_t i = 0; i < std::ssize(missing); ++i)
      missing[i] = structure_->is_missing(i) ? 1 : 0;
    present = job.both(present, job.negation(job.convert(job.read_each(missing), LAM_TAG_BOOL)));
  }
  if (decisive) {
    present = job.call("T formula(T present, T x, T decisive) { return present || x == decisive; }",
                       LAM_TAG_BOOL, {present, job.read(values), job.constant(*decisive)});
  }
  return job.collect_bits(present);
}

Array Reduction::finish(Array values, bool needs_elements, bool keepdims,
                        std::optional<bool> decisive) {
  const bool by_counts = (needs_elements && may_lack_elements()) || (optional_ && !skip_missing_);
  const bool by_lists = structure_ && structure_->optional();
  const double least = needs_elements ? 1 : 0;
  if (device_ && (by_counts || by_lists)) {
    values = within_reach(values, device_);
    values = with_validity(values, presence_on_device(values, by_counts, least, decisive));
  } else if (by_counts && !by_lists && !optional_ && has_ranges() && !has_stacks() &&
             values.ndim() == 1 && !has_empty_axis_) {
    values = with_validity(values, rows_with_elements(structure_->ranges(1)));
  } else if (by_counts || by_lists) {
    const int64_t count = element_count(values.shape());
    const int64_t width = structure_ ? element_count(values.shape().subspan(1)) : 1;
    const Array tally = by_counts ? counts().broadcast(values.shape()).contiguous() : Array();
    const double* const elements = data_of<const double>(tally);
    const auto* const truths = data_of<const uint8_t>(values);
    values = with_validity(values, make_validity(count, [&](int64_t i) {
                             if (decisive && truths[i] == *decisive) return true;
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

void fail_without_kernel(const Call& call, const Array& x, Tag dtype) {
  std::string text = fmt::format("no kernel for ({})", x.dtype().str());
  if (dtype != 0) text += fmt::format(" with dtype {}", name_of(dtype));
  text += "; there are:";
  for (const std::string& signature : call.function().kernels) text += "\n  " + signature;
  throw Error(LAM_ERROR_TYPE, text);
}

}  // namespace lamina
