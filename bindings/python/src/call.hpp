// Calling a function of the registry with Python's values.
#pragma once

#include <span>
#include <vector>

#include "binding.hpp"
#include "lamina/function.h"

namespace lamina::python {

/// A function, with what each call would otherwise have to ask the library.
class Callee {
 public:
  explicit Callee(const lam_function* function);

  const lam_function* function() const { return function_; }
  bool is_elementwise() const { return is_elementwise_; }
  bool is_reduction() const { return is_reduction_; }
  bool is_view() const { return is_view_; }
  bool is_bounded() const { return is_bounded_; }
  bool gives_tuple() const { return output_count_ < 0; }

  /// Calls it with the arguments of a vectorcall. New results are of the class `cls`, unless a
  /// keyword of that name gives another. Returns a new reference.
  PyObject* call(std::span<PyObject* const> arguments, PyObject* names, PyTypeObject* cls) const;

 private:
  static constexpr size_t kMostSimple = 3;

  PyObject* defer_simply(std::span<PyObject* const> arguments, PyTypeObject* cls) const;
  PyObject* call_fully(std::span<PyObject* const> arguments, PyObject* names,
                       PyTypeObject* cls) const;
  const lam_parameter& at_position(size_t position) const;
  const lam_parameter* named(std::string_view name) const;

  const lam_function* function_;
  std::vector<const lam_parameter*> parameters_;
  size_t positional_count_ = 0;
  bool repeats_ = false;
  size_t simple_count_ = 0;  // the leading parameters that take what they accept as it is
  int64_t output_count_;
  bool is_elementwise_;
  bool is_reduction_;
  bool is_view_;
  bool is_bounded_;  // its work is in proportion to its operands
};

/// The function in a Function object, or NULL for any other object.
const lam_function* function_in(nb::handle object);
const lam_function* find_function(std::string_view name);

/// Adds the slots of Array's operators.
void add_operators(std::vector<PyType_Slot>& slots);

}  // namespace lamina::python
