// Running general kernels: a call for each item, whose results are checked and stacked.
#include <algorithm>

#include "engine/arrays.hpp"
#include "extend/batch.hpp"
#include "lamina/builder.h"
#include "lamina/support/checked.hpp"

namespace lamina {
namespace {

/// The cost of making the views for one call, in nanoseconds.
constexpr double kOverhead = 500;

bool is_missing_list(const Array& item, const Pattern& pattern) {
  return pattern.ndim() > 0 && item.shape()[0] == LAM_RAGGED;
}

void check_results(const Signature& signature, std::span<const Array> operands, Extents extents) {
  std::vector<Type> elements;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Pattern& pattern = signature.operands[i];
    const Array& operand = operands[i];
    if (!operand) fail(LAM_ERROR_VALUE, "the kernel left an output unset");
    elements.push_back(element_of(operand, pattern, false));
    const bool has_shape = operand.ndim() >= pattern.ndim() &&
                           (operand.ndim() == pattern.ndim() || !signature.broadcasts) &&
                           bind_extents(pattern, operand.shape(), extents);
    if (i >= signature.input_count &&
        (!has_shape || !match_together(std::span(signature.operands).first(i + 1), elements))) {
      fail(LAM_ERROR_TYPE, "the kernel {} returned {}", signature.text, operand.pattern().str());
    }
  }
}

/// Calls the kernel, unless an input is a missing list, and writes its results.
void run_item(const UserKernel& kernel, std::vector<Array> operands, std::span<Array> results) {
  const Signature& signature = kernel.signature;
  Extents extents(signature.symbols.size(), kUnbound);
  const lam_array* inputs[kMaxOperands] = {};
  for (size_t i = 0; i < operands.size(); ++i) {
    const Pattern& pattern = signature.operands[i];
    if (signature.broadcasts && is_missing_list(operands[i], pattern)) return;
    Array input = plain(operands[i]);
    if (!bind_extents(pattern, input.shape(), extents)) {
      fail(LAM_ERROR_VALUE, "operand {} has a row of length {}, which does not fit {}", i + 1,
           input.shape()[0], signature.text);
    }
    if (pattern.order != LAM_ORDER_DEFAULT) input = input.contiguous(pattern.order);
    operands[i] = input.as_readonly();
    inputs[i] = operands[i].get();
  }
  operands.reserve(signature.operands.size());
  lam_array* outputs[kMaxOperands] = {};
  lam_error* error = nullptr;
  {
    const auto turn = kernel.turn();
    error = kernel.general(kernel.context, inputs, outputs);
  }
  for (size_t i = 0; i < results.size(); ++i)
    operands.push_back(results[i] = Array::adopt(outputs[i]));
  check(error);
  check_results(signature, operands, extents);
}

/// The type of all the items' results. It depends on the inputs' types, and not on their values:
/// an extent that no input fixes is `var`.
Type stacked_type(const Resolution& resolution, const Pattern& pattern, const Array& sample,
                  bool optional) {
  Type type = sample && !pattern.dtype.concrete() && pattern.dtype.tag() != LAM_TAG_TYPEDEF
                  ? sample.dtype()
                  : pattern.dtype;
  const Signature& signature = resolution.kernel->signature;
  for (size_t i = 0; i < signature.input_count && type.tag() == LAM_TAG_VARIABLE; ++i) {
    if (signature.operands[i].dtype == type) type = resolution.inputs[i].dtype();
  }
  for (auto dim = pattern.dims.rbegin(); dim != pattern.dims.rend(); ++dim) {
    const int64_t extent = dim->symbol >= 0 ? resolution.extents[dim->symbol] : dim->extent;
    const bool is_outermost = dim + 1 == pattern.dims.rend();
    type = extent < 0 || (optional && is_outermost) ? Type::var(type) : Type::fixed(extent, type);
  }
  return optional ? type.with_optional() : type;
}

/// A null item is missing.
Array stack_items(std::span<const Array> results, size_t output, size_t outputs, const Type& item) {
  lam_builder* made = nullptr;
  check(lam_builder_new(&made));
  const std::unique_ptr<lam_builder, Releaser<lam_builder_release>> builder(made);
  check(lam_builder_begin_list(made));
  for (size_t i = output; i < results.size(); i += outputs) {
    check(results[i] ? lam_builder_add_array(made, results[i].get())
                     : lam_builder_add_missing(made));
  }
  check(lam_builder_end(made));
  const Type type = Type::fixed(static_cast<int64_t>(results.size() / outputs), item);
  auto options = default_options<lam_build_options>();
  options.type = type.get();
  return Array::from(lam_builder_finish, made, &options);
}

bool has_optional_rows(const Resolution& resolution) {
  for (size_t i = 0; i < resolution.inputs.size(); ++i) {
    const Array& input = resolution.inputs[i];
    const int32_t core = resolution.kernel->signature.operands[i].ndim();
    lam_bool optional = 0;
    if (core > 0) lam_array_dim_tag(input.get(), input.ndim() - core, &optional);
    if (optional != 0) return true;
  }
  return false;
}

}  // namespace

std::vector<Array> run_general_kernel(const Resolution& resolution) {
  const UserKernel& kernel = *resolution.kernel;
  const Signature& signature = kernel.signature;
  const size_t outputs = signature.outputs().size();
  bool is_single = true;
  for (size_t i = 0; i < signature.input_count && signature.broadcasts; ++i) {
    const Array& input = resolution.inputs[i];
    is_single = is_single && input.ndim() == signature.operands[i].ndim() &&
                !is_missing_list(input, signature.operands[i]);
  }
  if (is_single) {
    std::vector<Array> results(outputs);
    run_item(kernel, resolution.inputs, results);
    return results;
  }

  const Batch batch(resolution);
  std::vector<Array> items(checked_mul(batch.count(), static_cast<int64_t>(outputs)));
  const int64_t nanoseconds = kernel.nanoseconds(kOverhead * static_cast<double>(batch.count()));
  for_each_share(batch.count(), nanoseconds, [&](int64_t first, int64_t last) {
    for (int64_t item = first; item < last; ++item) {
      poll_interrupt();
      std::vector<Array> inputs;
      inputs.reserve(signature.operands.size());
      for (size_t i = 0; i < signature.input_count; ++i) {
        inputs.push_back(batch.rows(i)[batch.row(i, item)]);
      }
      try {
        run_item(kernel, std::move(inputs), std::span(items).subspan(item * outputs, outputs));
      } catch (const Error& error) {
        batch.fail_at(item, error);
      }
    }
  });

  const bool optional = has_optional_rows(resolution);
  const auto sample = std::find_if(items.begin(), items.end(), [](const Array& x) { return !!x; });
  std::vector<Array> results;
  for (size_t i = 0; i < outputs; ++i) {
    const Type item = stacked_type(
        resolution, signature.outputs()[i],
        sample != items.end() ? *(sample + static_cast<ptrdiff_t>(i)) : Array(), optional);
    results.push_back(batch.arrange(stack_items(items, i, outputs, item)));
  }
  return results;
}

}  // namespace lamina
