// Running element-wise kernels on whole arrays, lifted over broadcasting, `?` and `var`.
#pragma once

#include <span>
#include <string_view>

#include "engine/kernel.hpp"
#include "engine/numbers.hpp"
#include "registry/call.hpp"

namespace lamina {

/// Runs a kernel on arrays and host numbers, which are converted to its input types without
/// further rules. `results` has a place for each output: a null one gets a new array, and any other
/// is that output's `out`.
void run_kernel(const Kernel& kernel, std::span<const lam_value* const> operands,
                std::span<Array> results);

/// The same for a kernel with one output.
Array run_kernel(const Kernel& kernel, List<Value> operands, const Array& out = {});

/// Runs an operation of the default table that has one output, as in `apply("add", {x, 1})`. Unlike
/// `call`, it leaves its name out of errors.
Array apply(std::string_view name, List<Value> operands, const Array& out = {});

/// The body of every element-wise function.
void call_operation(Call& call);

/// The kernel that converts as lam_convert does. A checked one refuses what does not fit.
Kernel conversion_kernel(Tag from, Tag to, bool checked = false);

/// The numbers in another type, unchecked; the array itself if that is its type.
Array convert(const Array& array, Tag to);
/// The same, but always a new array.
Array converted_copy(const Array& array, Tag to);

}  // namespace lamina
