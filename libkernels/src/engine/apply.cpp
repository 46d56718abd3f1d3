#include "engine/apply.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>

#include "engine/arrays.hpp"
#include "engine/broadcast.hpp"
#include "engine/direct.hpp"
#include "engine/host.hpp"
#include "engine/line.hpp"
#include "engine/operation.hpp"
#include "engine/output.hpp"
#include "engine/plan.hpp"
#include "lamina/strided.h"
#include "lamina/support/placement.hpp"

namespace lamina {
namespace {

using Operands = std::span<const lam_value* const>;

bool has_optional_lists(const Array& array) {
  if (is_strided(array)) return false;
  for (int32_t dim = 0; dim < array.ndim(); ++dim) {
    lam_bool optional = 0;
    lam_array_dim_tag(array.get(), dim, &optional);
    if (optional != 0) return true;
  }
  return false;
}

/// One run of a kernel. `arrays_` has the inputs, null for host numbers, and then the outputs that
/// are written in place, null for those that are made anew.
class Mapping {
 public:
  Mapping(const Kernel& kernel, Operands operands, std::span<Array> results)
      : kernel_(kernel), inputs_(operands.size()), results_(results) {
    size_t optional_count = 0;
    for (size_t i = 0; i < inputs_; ++i) {
      const lam_value& operand = *operands[i];
      if (operand.kind == LAM_VALUE_ARRAY) {
        arrays_[i] = Array::borrow(array_of(operand));
        if (!is_strided(arrays_[i])) arrays_[i] = regular(arrays_[i]);
      } else if (operand.kind == LAM_VALUE_NONE) {
        arrays_[i] = host_array(operand, LAM_TAG_BOOL);
      } else {
        scalars_[i] = host_scalar(operand, lam_type_tag(kernel.types[i]));
      }
      if (arrays_[i] && has_optional_dtype(arrays_[i])) ++optional_count;
      if (!device_) device_ = processor_of(arrays_[i]);
    }
    optional_ = is_optional(kernel, optional_count);
  }

  void run() {
    choose_targets();
    Frame frame = align();
    // Outputs that were written in turn could be left half done.
    const std::span<Array> targets = all().subspan(inputs_);
    if (std::ranges::any_of(targets, std::logical_not())) std::ranges::fill(targets, Array());
    const bool in_place = static_cast<bool>(targets[0]);
    Program program;
    std::array<Lane, kMaxOperands> lanes;
    for (size_t i = 0; i < inputs_; ++i) {
      View& view = frame.views[i];
      if (!arrays_[i]) view = View::constant(kernel_.types[i], &scalars_[i], frame.shape.size());
      lanes[i] = program.load(static_cast<int32_t>(i), kernel_.types[i], view.optional);
    }
    program.apply(kernel_, std::span(lanes).first(inputs_),
                  std::span(lanes).subspan(inputs_, results_.size()));
    for (size_t i = inputs_; i < kernel_.types.size(); ++i) {
      if (!arrays_[i]) {
        const Type dtype = Type::borrow(kernel_.types[i]);
        frame.values[i] = new_array((optional_ ? dtype.with_optional() : dtype).get(),
                                    std::span<const int64_t>(frame.shape), device_);
        frame.views[i] = View::of(frame.values[i].get(), frame.shape.size());
      }
      program.store(static_cast<int32_t>(i), lanes[i], frame.views[i].optional);
    }
    try {
      run_everywhere(program, frame.shape, frame.views, inputs_);
    } catch (const ElementError& error) {
      throw Error(error.kind(), error.what() + frame.describe_place(error.position), error.code());
    }
    if (!in_place) give_results(frame);
  }

 private:
  /// Plain, and with records as structs.
  static Array regular(const Array& array) {
    if (!array.is(LAM_ARRAY_COLUMNS)) return plain(array);
    auto options = default_options<lam_copy_options>();
    options.storage = LAM_STORAGE_STRUCTS;
    return plain(array.copy(&options));
  }

  void give_results(Frame& frame) {
    const std::span<Array> made = all().subspan(inputs_);
    SmallVector<const lam_array*, kMaxOperands> outs;
    for (size_t i = 0; i < made.size(); ++i) {
      made[i] = join(frame.levels, std::move(frame.values[inputs_ + i]));
      if (results_[i]) outs.push_back(results_[i].get());
    }
    if (!outs.empty()) deliver_all(made, outs, true);
    std::ranges::move(made, results_.begin());
  }

  std::span<Array> all() { return std::span(arrays_).first(kernel_.types.size()); }

  /// Finds the outputs that the kernel can write in place.
  void choose_targets() {
    for (size_t i = 0; i < results_.size(); ++i) {
      const Array& out = results_[i];
      if (!out) continue;
      check_output(out, kernel_.types[inputs_ + i], false);
      if (optional_ && !has_optional_dtype(out)) continue;
      if (kernel_.fallible || out.is(LAM_ARRAY_COLUMNS) || has_optional_lists(out) ||
          std::any_of(arrays_.begin(), arrays_.begin() + inputs_, has_optional_lists)) {
        continue;
      }
      lam_bool shares = 1;
      Array target = is_strided(out) ? out : Array::from(lam_array_plain, out.get(), &shares);
      if (shares != 0) arrays_[inputs_ + i] = std::move(target);
    }
  }

  /// Broadcasts, and does so again if a target proves to be a copy or to overlap an input.
  Frame align() {
    Frame frame = broadcast(all());
    bool changed = false;
    for (size_t out = inputs_; out < kernel_.types.size(); ++out) {
      const Array& target = arrays_[out];
      if (!target) continue;
      if (!frame.exact[out]) {
        fail(LAM_ERROR_VALUE, "out has shape {}, which is smaller than the operands'",
             describe_shape(target.shape()));
      }
      if (!frame.levels.empty() && element_count(frame.shape) > 0 &&
          lam_array_may_overlap(frame.values[out].get(), target.get()) == 0) {
        arrays_[out] = {};
        continue;
      }
      for (size_t in = 0; in < inputs_; ++in) {
        if (arrays_[in] && !coincide(frame.views[in], frame.views[out], frame.shape) &&
            lam_array_may_overlap(arrays_[in].get(), target.get()) != 0) {
          arrays_[in] = plain(arrays_[in].copy());
          changed = true;
        }
      }
    }
    return changed ? broadcast(all()) : std::move(frame);
  }

  const Kernel& kernel_;
  size_t inputs_;
  std::span<Array> results_;
  std::array<Array, kMaxOperands> arrays_;
  std::array<Scalar, kMaxOperands> scalars_;
  Device device_;
  bool optional_ = false;
};

/// An integer past 64 bits lies beyond all others, though as a double it may equal one of them.
void run_comparison(const Kernel& kernel, Operands operands, std::span<Array> results) {
  const auto is_big = [&](size_t i) { return operands[i]->kind == LAM_VALUE_BIG_INT; };
  if (is_big(0) == is_big(1) || !is_integer(common_tag(operands))) {
    return run_kernel(kernel, operands, results);
  }
  const size_t big = is_big(0) ? 0 : 1;
  const Value infinite = std::copysign(INFINITY, operands[big]->real);
  std::array<const lam_value*, 2> changed{operands[0], operands[1]};
  changed[big] = &infinite;
  run_kernel(kernel, changed, results);
}

void run_operation(const Operation& operation, const Kernel& kernel, Operands operands,
                   std::span<Array> results) {
  if (operation.rules().compares) return run_comparison(kernel, operands, results);
  run_kernel(kernel, operands, results);
}

/// Room for a kernel's one result if its operands lie in Fortran order, and otherwise null.
Array room_in_fortran_order(const Kernel& kernel, Operands operands) {
  const std::span<const int64_t> shape = shape_in_fortran_order(operands);
  const lam_type* const dtype = kernel.types.back();
  if (shape.empty() || kernel.output_count() != 1 || is_optional(kernel, 0) ||
      !is_number(lam_type_tag(dtype))) {
    return {};
  }
  const lam_array_options options{sizeof(lam_array_options), LAM_ORDER_F, 0, nullptr, 1, nullptr};
  return Array::from(lam_array_new, dtype, std::ssize(shape), shape.data(), &options);
}

SmallVector<const lam_value*, 4> pointers_to(List<Value> operands) {
  SmallVector<const lam_value*, 4> pointers;
  for (const Value& operand : operands) pointers.push_back(&operand);
  return pointers;
}

struct Conversion {
  Tag from;
  Tag to;
  bool checked;
};

lam_error* convert_tile(void* context, void* const* tiles, int64_t count) {
  const Conversion& conversion = *static_cast<const Conversion*>(context);
  const Tag from = conversion.from;
  const Tag to = conversion.to;
  if (conversion.checked) {
    const int64_t unfit =
        lam_find_unfit(number_type(to), number_type(from), tiles[0], size_of(from), count);
    if (unfit >= 0) {
      return guard([&] {
        const Array number = new_array(number_type(from), {});
        std::memcpy(number.data(), static_cast<const std::byte*>(tiles[0]) + unfit * size_of(from),
                    size_of(from));
        fail_with_code(LAM_CODE_OVERFLOW, "{} cannot hold the number {}", name_of(to),
                       number.str());
      });
    }
  }
  if (tiles[0] != tiles[1]) {
    lam_convert(number_type(to), tiles[1], size_of(to), number_type(from), tiles[0], size_of(from),
                count);
  }
  return nullptr;
}

}  // namespace

void run_kernel(const Kernel& kernel, Operands operands, std::span<Array> results) {
  Mapping(kernel, operands, results).run();
}

Array run_kernel(const Kernel& kernel, List<Value> operands, const Array& out) {
  Array result = out;
  run_kernel(kernel, pointers_to(operands), {&result, 1});
  return result;
}

Array apply(std::string_view name, List<Value> operands, const Array& out) {
  const Operation& operation = *default_table().find(name).operation;
  const auto pointers = pointers_to(operands);
  if (Array result = run_directly(operation, pointers, out.get(), false)) return result;
  const Kernel* kernel = operation.resolve(pointers);
  if (kernel == nullptr) operation.fail_to_resolve(pointers, 0);
  Array result = out;
  run_operation(operation, *kernel, pointers, {&result, 1});
  return result;
}

void call_operation(Call& call) {
  const Operation& operation = *call.function().operation;
  const Operands operands(call.values(), operation.input_count());
  const bool has_dtype = call.values()[operands.size()]->kind != LAM_VALUE_NONE;
  const lam_value& out = *call.values()[operands.size() + 1];
  const std::span<const lam_array* const> outs = arrays_of(out);
  if (out.kind != LAM_VALUE_NONE && outs.size() != operation.output_count()) {
    fail(LAM_ERROR_TYPE, "out has {} arrays for {} results", outs.size(), operation.output_count());
  }
  if (!has_dtype) {
    if (Array result = run_directly(operation, operands, outs.empty() ? nullptr : outs[0], true)) {
      return call.give(std::move(result));
    }
  }
  const Tag dtype = has_dtype ? read_number_tag(call) : 0;
  const Kernel* kernel = operation.resolve(operands, dtype);
  if (kernel == nullptr) {
    if (operation.fallback) {
      for (const lam_value* operand : operands) {
        for (const lam_array* array : arrays_of(*operand))
          require_host(array, "a call with elements other than numbers");
      }
      if (operation.fallback(call)) return;
    }
    operation.fail_to_resolve(operands, dtype);
  }
  std::array<Array, kMaxOperands> results;
  for (size_t i = 0; i < outs.size(); ++i) results[i] = Array::borrow(outs[i]);
  if (outs.empty()) results[0] = room_in_fortran_order(*kernel, operands);
  run_operation(operation, *kernel, operands, std::span(results).first(operation.output_count()));
  for (size_t i = 0; i < operation.output_count(); ++i) call.give(std::move(results[i]));
}

Kernel conversion_kernel(Tag from, Tag to, bool checked) {
  Kernel kernel;
  kernel.input_count = 1;
  kernel.fallible = checked && from != to;
  // Unchecked, the load converts. A loop's tiles may coincide, and lam_convert's may not.
  if (!kernel.fallible) from = to;
  kernel.types = {number_type(from), number_type(to)};
  kernel.plain =
      Routine(convert_tile, std::make_shared<Conversion>(Conversion{from, to, kernel.fallible}));
  kernel.plain.formula = "T formula(First x) { return converted<T>(x); }";
  kernel.plain.formula_tag = to;
  if (kernel.fallible) kernel.plain.refusal = "bool formula(First x) { return !fits<T>(x); }";
  return kernel;
}

Array converted_copy(const Array& array, Tag to) {
  if (const Line line = Line::of(array.get()); line && line.count <= 4 * kTile) {
    Array result = new_array(number_type(to), line.shape);
    lam_convert(number_type(to), result.data(), size_of(to), line.type, line.data, line.stride,
                line.count);
    return result;
  }
  if (!is_strided(array) || has_optional_dtype(array) || processor_of(array)) {
    return run_kernel(conversion_kernel(tag_of(array), to), {array});
  }
  Array result = new_array(number_type(to), array.shape());
  check(lam_strided_copy(array.ndim(), array.shape().data(), number_type(to), result.data(),
                         result.strides().data(), lam_array_dtype(array.get()), array.data(),
                         array.strides().data()));
  return result;
}

Array convert(const Array& array, Tag to) {
  return tag_of(array) == to ? array : converted_copy(array, to);
}

}  // namespace lamina
