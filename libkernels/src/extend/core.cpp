// Running core loops: over fixed dimensions in runs of items, and over ragged ones row by row.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>

#include "engine/arrays.hpp"
#include "engine/plan.hpp"
#include "extend/batch.hpp"
#include "lamina/support/checked.hpp"
#include "lamina/support/job.hpp"
#include "lamina/support/placement.hpp"

namespace lamina {
namespace {

using CoreOperands = std::array<lam_core_operand, kMaxOperands>;

/// Reverses the last `count` dimensions.
Array reverse_core(const Array& array, int32_t count) {
  std::vector<int32_t> axes(array.ndim());
  std::iota(axes.begin(), axes.end(), 0);
  std::reverse(axes.end() - count, axes.end());
  return array.transpose(std::span<const int32_t>(axes));
}

/// A strided array whose elements are aligned, and whose cores are in the order that is demanded.
Array conform(const Array& array, const Pattern& pattern) {
  if (pattern.order == LAM_ORDER_F) {
    const Pattern reversed{pattern.dims, pattern.dtype, LAM_ORDER_C};
    return reverse_core(conform(reverse_core(array, pattern.ndim()), reversed), pattern.ndim());
  }
  auto address_bits = reinterpret_cast<uintptr_t>(array.data());
  int64_t dense = pattern.dtype.datasize();
  bool fits = true;
  for (int32_t dim = array.ndim(); dim-- > 0;) {
    if (array.shape()[dim] <= 1) continue;
    address_bits |= static_cast<uintptr_t>(array.strides()[dim]);
    if (pattern.order == LAM_ORDER_C && dim >= array.ndim() - pattern.ndim()) {
      fits = fits && array.strides()[dim] == dense;
      dense = checked_mul(dense, array.shape()[dim]);
    }
  }
  if (fits && address_bits % static_cast<uintptr_t>(pattern.dtype.align()) == 0) return array;
  auto options = default_options<lam_copy_options>();
  options.order = LAM_ORDER_C;
  return array.copy(&options);
}

/// The core of a strided array, and its first item.
lam_core_operand core_of(const Array& array, const Pattern& pattern) {
  const int32_t outer = array.ndim() - pattern.ndim();
  return {array.data(), 0, pattern.ndim(), array.shape().data() + outer,
          array.strides().data() + outer};
}

void* advance(void* data, int64_t bytes) { return static_cast<std::byte*>(data) + bytes; }

int64_t extent_of(const CoreDim& dim, const Extents& extents) {
  return dim.symbol >= 0 ? extents[dim.symbol] : dim.extent;
}

/// Asks the kernel for the extents that only outputs have.
void find_extents(const UserKernel& kernel, CoreOperands inputs, Extents& extents) {
  const Signature& signature = kernel.signature;
  for (lam_core_operand& input : inputs) input = {nullptr, 0, input.ndim, input.shape, nullptr};
  for (size_t i = signature.input_symbols; i < extents.size(); ++i) {
    const auto turn = kernel.turn();
    extents[i] = -1;
    check(kernel.find_extent(kernel.context, inputs.data(), signature.symbols[i].c_str(),
                             &extents[i]));
    if (extents[i] < 0) {
      fail(LAM_ERROR_VALUE, "the kernel gave {} as the extent {}", extents[i],
           signature.symbols[i]);
    }
  }
}

/// An output with these extents before its core's, from dimension `first` on.
Array new_output(const Pattern& pattern, Ints shape, size_t first, const Extents& extents,
                 Device device = {}) {
  const size_t outer = shape.size();
  for (const CoreDim& dim : std::span(pattern.dims).subspan(first)) {
    shape.push_back(extent_of(dim, extents));
  }
  const bool is_fortran = pattern.order == LAM_ORDER_F && first == 0;
  if (is_fortran) std::reverse(shape.begin() + outer, shape.end());
  const Array array = new_array(pattern.dtype.get(), std::span<const int64_t>(shape), device);
  return is_fortran ? reverse_core(array, pattern.ndim()) : array;
}

lam_error* run_loop(const UserKernel& kernel, const CoreOperands& operands, int64_t count) {
  const auto turn = kernel.turn();
  return kernel.core(kernel.context, operands.data(), count);
}

void launch(const UserKernel& kernel, const CoreOperands& operands, int64_t count, Device device) {
  auto work = [&] { return kernel.launcher(kernel.context, operands.data(), count, device.get()); };
  const auto enter = [](void* context) { return (*static_cast<decltype(work)*>(context))(); };
  const auto turn = kernel.turn();
  check(backend::gpu_of(device.get()).enter(enter, &work));
}

/// Runs the items from `first` on of an outer shape, and names the first of them that fails.
void run_items(const UserKernel& kernel, CoreOperands operands, int64_t first, int64_t count,
               std::span<const int64_t> shape) {
  if (count > 1) {
    lam_error* error = run_loop(kernel, operands, count);
    if (error == nullptr) return;
    drop_refusal(error);
  }
  for (int64_t item = first; item < first + count; ++item) {
    if (item > first) poll_interrupt();
    try {
      check(run_loop(kernel, operands, 1));
    } catch (const Error& error) {
      if (shape.empty()) throw;
      throw Error(error.kind(),
                  fmt::format("{} at {}", error.what(), describe_position(shape, item)),
                  error.code());
    }
    for (lam_core_operand& operand : operands) operand.data = advance(operand.data, operand.step);
  }
}

/// About a millisecond's worth, which leaves room for a kernel that is far slower than it says.
int64_t items_between_polls(double nanoseconds_each) {
  return static_cast<int64_t>(1e6 / std::max(nanoseconds_each, 1.0)) + 1;
}

Ints outer_shape(const Signature& signature, std::span<const Array> inputs) {
  const auto outer_of = [&](size_t i) {
    return inputs[i].shape().first(inputs[i].ndim() - signature.operands[i].ndim());
  };
  Ints shape;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::span<const int64_t> own = outer_of(i);
    while (shape.size() < own.size()) shape.insert_at(0, 1);
    for (size_t dim = 0; dim < own.size(); ++dim) {
      int64_t& extent = shape[shape.size() - own.size() + dim];
      if (extent == 1) extent = own[dim];
      if (own[dim] == extent || own[dim] == 1) continue;
      std::string shapes = describe_shape(outer_of(0));
      for (size_t j = 1; j < inputs.size(); ++j) shapes += " and " + describe_shape(outer_of(j));
      fail(LAM_ERROR_VALUE, "the outer shapes {} do not broadcast", shapes);
    }
  }
  return shape;
}

std::vector<Array> run_strided(const Resolution& resolution) {
  const UserKernel& kernel = *resolution.kernel;
  const Signature& signature = kernel.signature;
  const Ints shape = outer_shape(signature, resolution.inputs);
  const Device device = resolution.processor();
  std::vector<Array> arrays;
  CoreOperands cores{};
  std::vector<View> views;
  double elements = 0;
  const auto add = [&](Array array) {
    const size_t i = arrays.size();
    const Pattern& pattern = signature.operands[i];
    cores[i] = core_of(array, pattern);
    elements += static_cast<double>(element_count({cores[i].shape, pattern.dims.size()}));
    View& view = views.emplace_back(View::of(array.get(), shape.size() + pattern.dims.size()));
    view.strides.resize(shape.size());
    view.bit_strides.resize(shape.size());
    arrays.push_back(std::move(array));
  };
  for (size_t i = 0; i < signature.input_count; ++i) {
    add(conform(within_reach(resolution.inputs[i], device), signature.operands[i]));
  }
  Extents extents = resolution.extents;
  find_extents(kernel, cores, extents);
  for (const Pattern& output : signature.outputs())
    add(new_output(output, shape, 0, extents, device));

  const int64_t count = element_count(shape);
  Ints merged = shape;
  if (count > 0) merge_dimensions(merged, views);
  const int64_t run = merged.empty() ? 1 : merged.back();
  const int64_t nanoseconds =
      device ? 0 : kernel.nanoseconds(elements * static_cast<double>(count));
  const int64_t most = device ? count : items_between_polls(elements * kernel.cost);
  for_each_share(count, nanoseconds, [&](int64_t first, int64_t last) {
    CoreOperands operands = cores;
    while (first < last) {
      poll_interrupt();
      for (size_t i = 0; i < views.size(); ++i) {
        int64_t offset = 0;
        int64_t rest = first;
        for (size_t dim = merged.size(); dim-- > 0; rest /= merged[dim]) {
          offset += rest % merged[dim] * views[i].strides[dim];
        }
        operands[i].data = advance(cores[i].data, offset);
        operands[i].step = merged.empty() ? 0 : views[i].strides.back();
      }
      const int64_t length = std::min({last - first, run - first % run, most});
      device ? launch(kernel, operands, length, device)
             : run_items(kernel, operands, first, length, shape);
      first += length;
    }
  });
  arrays.erase(arrays.begin(), arrays.begin() + static_cast<ptrdiff_t>(signature.input_count));
  return arrays;
}

/// A call in which an outer dimension is ragged, or the first dimension of a core.
class RaggedCall {
 public:
  explicit RaggedCall(const Resolution& resolution)
      : kernel_(*resolution.kernel),
        signature_(kernel_.signature),
        batch_(resolution),
        extents_(resolution.extents) {
    for (size_t i = 0; i < signature_.input_count; ++i) add_input(i);
    const bool varies = std::find(extents_.begin(), extents_.end(), LAM_RAGGED) != extents_.end();
    if (varies) {
      std::fill(extents_.begin() + signature_.input_symbols, extents_.end(), LAM_RAGGED);
    } else {
      find_common_extents();
    }
    if (optional_) present_ = make_validity(batch_.count(), [&](int64_t i) { return present(i); });
    add_outputs();
  }

  std::vector<Array> run() {
    for_each_share(batch_.count(), kernel_.nanoseconds(elements_),
                   [&](int64_t first, int64_t last) { run_rows(first, last); });
    std::vector<Array> results;
    for (size_t i = signature_.input_count; i < operands_.size(); ++i) {
      const Operand& output = operands_[i];
      Array items = output.lists ? nest(output.lists->offsets(), output.values) : output.values;
      if (optional_) items = mark_missing(items, output);
      results.push_back(batch_.arrange(items));
    }
    return results;
  }

 private:
  struct Operand {
    Array values;                // strided: the rows, or the items of their lists
    std::optional<Level> lists;  // if its first core dimension is ragged
    lam_core_operand core;
    int64_t stride;  // of the values' first dimension
  };

  /// One thread's operands, with room for the shapes that change from item to item.
  struct Cursor {
    CoreOperands cores{};
    std::array<Ints, kMaxOperands> shapes;
    Extents extents;
  };

  void add(Array values, std::optional<Level> lists, const Pattern& pattern) {
    if (lists && pattern.order == LAM_ORDER_F && pattern.ndim() > 1) {
      fail(LAM_ERROR_UNSUPPORTED, "ragged rows cannot be put in Fortran order; pad them");
    }
    elements_ += static_cast<double>(element_count(values.shape())) + 10.0 * batch_.count();
    const lam_core_operand core = core_of(values, pattern);
    const int64_t stride = values.strides()[0];
    operands_.push_back({std::move(values), std::move(lists), core, stride});
  }

  void add_input(size_t i) {
    const Pattern& pattern = signature_.operands[i];
    const Array rows = plain(batch_.rows(i));
    if (rows.is(LAM_ARRAY_RECTANGULAR)) return add(conform(rows, pattern), {}, pattern);
    Nested nested = split(rows, 2);
    optional_ = optional_ || nested.levels[1].optional();
    add(conform(nested.values, pattern), std::move(nested.levels[1]), pattern);
  }

  void start(Cursor& cursor) const {
    for (size_t i = 0; i < operands_.size(); ++i) {
      const lam_core_operand& core = operands_[i].core;
      cursor.shapes[i] = Ints(std::span(core.shape, static_cast<size_t>(core.ndim)));
      cursor.cores[i] = core;
      cursor.cores[i].shape = cursor.shapes[i].data();
    }
    cursor.extents = extents_;
  }

  /// Where no symbol differs between rows, a ragged input has the extent that it must have.
  void find_common_extents() {
    Cursor cursor;
    start(cursor);
    for (size_t i = 0; i < signature_.input_count; ++i) {
      if (operands_[i].lists)
        cursor.shapes[i][0] = extent_of(signature_.operands[i].dims[0], extents_);
    }
    find_extents(kernel_, cursor.cores, extents_);
  }

  bool present(int64_t item) const {
    for (size_t i = 0; i < signature_.input_count; ++i) {
      if (operands_[i].lists && !operands_[i].lists->present(batch_.row(i, item))) return false;
    }
    return true;
  }

  /// Points the cursor's operands at an item, and binds the symbols that differ between rows.
  void seek(Cursor& cursor, int64_t item) const {
    for (size_t i = 0; i < signature_.input_symbols; ++i) cursor.extents[i] = extents_[i];
    for (size_t i = 0; i < operands_.size(); ++i) {
      const Operand& operand = operands_[i];
      const bool is_input = i < signature_.input_count;
      int64_t row = is_input ? batch_.row(i, item) : item;
      if (operand.lists) {
        const int64_t length = cursor.shapes[i][0] = operand.lists->length(row);
        row = operand.lists->start(row);
        if (is_input) bind(cursor, i, length);
      }
      cursor.cores[i].data = advance(operand.core.data, row * operand.stride);
    }
  }

  void bind(Cursor& cursor, size_t input, int64_t length) const {
    const CoreDim& dim = signature_.operands[input].dims[0];
    if (extent_of(dim, cursor.extents) == LAM_RAGGED) cursor.extents[dim.symbol] = length;
    if (const int64_t wanted = extent_of(dim, cursor.extents); wanted != length) {
      fail(LAM_ERROR_VALUE, "operand {} has a row of length {} instead of {}", input + 1, length,
           wanted);
    }
  }

  /// The offsets of an output whose first core dimension differs between rows.
  Level measure(const CoreDim& dim) const {
    for (size_t i = 0; i < signature_.input_count && !optional_; ++i) {
      const std::optional<Level>& lists = operands_[i].lists;
      if (lists && batch_.is_exact(i) && signature_.operands[i].dims[0].symbol == dim.symbol) {
        return *lists;
      }
    }
    Cursor cursor;
    start(cursor);
    return Level(make_offsets(batch_.count(), [&](int64_t* offsets) {
      offsets[0] = 0;
      for (int64_t item = 0; item < batch_.count(); ++item) {
        offsets[item + 1] = offsets[item];
        if (optional_ && !present(item)) continue;
        try {
          seek(cursor, item);
          if (static_cast<size_t>(dim.symbol) >= signature_.input_symbols) {
            find_extents(kernel_, cursor.cores, cursor.extents);
          }
        } catch (const Error& error) {
          batch_.fail_at(item, error);
        }
        offsets[item + 1] = checked_add(offsets[item], cursor.extents[dim.symbol]);
      }
    }));
  }

  void add_outputs() {
    for (const Pattern& pattern : signature_.outputs()) {
      const auto is_ragged = [&](const CoreDim& dim) { return extent_of(dim, extents_) < 0; };
      if (pattern.ndim() > 1 &&
          std::any_of(pattern.dims.begin() + 1, pattern.dims.end(), is_ragged)) {
        fail(LAM_ERROR_UNSUPPORTED,
             "over ragged rows only the first dimension of an output can vary, unlike in {}; pad "
             "them",
             signature_.text);
      }
      if (pattern.ndim() > 0 && is_ragged(pattern.dims[0])) {
        Level lists = measure(pattern.dims[0]);
        Array values = new_output(pattern, {lists.items()}, 1, extents_);
        add(std::move(values), std::move(lists), pattern);
      } else {
        Array values = new_output(pattern, {batch_.count()}, 0, extents_);
        const int64_t bytes = element_count(values.shape()) * pattern.dtype.datasize();
        if (optional_ && bytes > 0) std::memset(values.data(), 0, bytes);
        add(std::move(values), {}, pattern);
      }
    }
  }

  void run_rows(int64_t first, int64_t last) const {
    Cursor cursor;
    start(cursor);
    const double each = elements_ * kernel_.cost / static_cast<double>(batch_.count());
    for (const int64_t most = items_between_polls(each); first < last; first += most) {
      poll_interrupt();
      run_in_turn(cursor, first, std::min(last, first + most));
    }
  }

  void run_in_turn(Cursor& cursor, int64_t first, int64_t last) const {
    const auto turn = kernel_.turn();
    for (int64_t item = first; item < last; ++item) {
      if (optional_ && !present(item)) continue;
      try {
        seek(cursor, item);
        check(kernel_.core(kernel_.context, cursor.cores.data(), 1));
      } catch (const Error& error) {
        batch_.fail_at(item, error);
      }
    }
  }

  /// A missing row gives a missing list or, since fixed dimensions cannot be, missing elements.
  Array mark_missing(const Array& items, const Operand& output) const {
    const int64_t each = output.lists ? 1 : element_count(items.shape().subspan(1));
    return with_validity(items, make_validity(batch_.count() * each, [&](int64_t i) {
                           return is_set(present_.bitmap.data<uint64_t>(), i / each);
                         }));
  }

  const UserKernel& kernel_;
  const Signature& signature_;
  Batch batch_;
  Extents extents_;
  std::vector<Operand> operands_;
  bool optional_ = false;
  Validity present_;
  double elements_ = 0;
};

}  // namespace

std::vector<Array> run_core_kernel(const Resolution& resolution) {
  const auto is_strided = [](const Array& input) { return input.is(LAM_ARRAY_STRIDED); };
  if (std::all_of(resolution.inputs.begin(), resolution.inputs.end(), is_strided)) {
    return run_strided(resolution);
  }
  require_host(resolution.processor().get(), "a core loop over ragged rows");
  return RaggedCall(resolution).run();
}

}  // namespace lamina
