// One call of a function, as its body sees it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "lamina/support/small_vector.hpp"
#include "registry/function.hpp"

namespace lamina {

/// A shape, strides or axes.
using Ints = SmallVector<int64_t, 6>;

/// The arguments, matched to the parameters and of kinds that those accept, and room for results.
class Call {
 public:
  Call(const lam_function& function, std::span<const lam_value> arguments,
       std::span<const lam_named> named, int64_t capacity);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  const lam_function& function() const noexcept { return function_; }
  /// One for each parameter, in their order.
  const lam_value* const* values() const noexcept { return values_; }
  /// The arguments of a repeated parameter.
  std::span<const lam_value> rest() const noexcept { return rest_; }

  const lam_value& value(std::string_view name) const;
  bool is_none(std::string_view name) const { return value(name).kind == LAM_VALUE_NONE; }
  bool flag(std::string_view name) const { return value(name).integer != 0; }
  std::string_view text(std::string_view name) const;
  /// Null for None. A host number becomes an array of its default type.
  Array array(std::string_view name) const;
  /// Null for None.
  Type type(std::string_view name) const;
  int64_t integer(std::string_view name) const;
  /// One integer counts as a list of one, and None as an empty one.
  Ints ints(std::string_view name) const;

  /// A function whose arguments decide how many results it has says so before it computes them.
  void expect_results(int64_t count);
  void give(Array result) {
    results_.push_back(result.get());
    static_cast<void>(result.release());
  }

  /// Moves results that were worked out from the shape alone to the GPU of the operands.
  void bring_results(Device processor);

  /// How many results the call has, or would have if there were room.
  int64_t result_count() const noexcept { return std::max(expected_, std::ssize(results_)); }
  /// Hands the results to the caller.
  void move_results(lam_array** results);

 private:
  void bind(std::span<const lam_named> named);

  const lam_function& function_;
  const lam_value* values_[kMaxParameters];
  std::span<const lam_value> rest_;
  int64_t capacity_;
  ptrdiff_t expected_ = 0;
  SmallVector<lam_array*, 2> results_;
};

/// The array of an ARRAY value.
inline const lam_array* array_of(const lam_value& value) {
  return static_cast<const lam_array*>(value.data);
}

/// The arrays of an ARRAYS value, the one of an ARRAY value, or none.
inline std::span<const lam_array* const> arrays_of(const lam_value& value) {
  if (value.kind == LAM_VALUE_ARRAYS) {
    return {static_cast<const lam_array* const*>(value.data), value.size};
  }
  return {reinterpret_cast<const lam_array* const*>(&value.data),
          value.kind == LAM_VALUE_ARRAY ? 1U : 0U};
}

}  // namespace lamina
