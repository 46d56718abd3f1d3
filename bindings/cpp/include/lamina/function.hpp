// Calling functions in C++. lamina/function.h documents the calls.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lamina/array.hpp"
#include "lamina/function.h"

namespace lamina {

/// An argument. It borrows what it is made of, so it belongs in the expression of a call.
struct Value : lam_value {
  /// None.
  constexpr Value() noexcept : lam_value{} {}
  constexpr Value(std::nullopt_t) noexcept : lam_value{} {}
  constexpr Value(const lam_value& value) noexcept : lam_value(value) {}
  Value(const Array& array) noexcept : Value(LAM_VALUE_ARRAY, array.get(), 0) {}
  Value(const Type& type) noexcept : Value(LAM_VALUE_TYPE, type.get(), 0) {}
  template <std::integral Integer>
  constexpr Value(Integer number) noexcept : lam_value{} {
    integer = static_cast<int64_t>(number);
    if constexpr (std::same_as<Integer, bool>) {
      kind = LAM_VALUE_BOOL;
    } else {
      kind = std::unsigned_integral<Integer> && integer < 0 ? LAM_VALUE_UINT : LAM_VALUE_INT;
    }
  }
  template <std::floating_point Float>
  constexpr Value(Float number) noexcept
      : lam_value{LAM_VALUE_FLOAT, nullptr, 0, 0, static_cast<double>(number), 0} {}
  /// A std::complex.
  template <class Complex>
    requires requires(const Complex& number) { static_cast<double>(number.imag()); }
  constexpr Value(const Complex& number) noexcept
      : lam_value{LAM_VALUE_COMPLEX, nullptr, 0, 0, number.real(), number.imag()} {}
  template <std::convertible_to<std::string_view> Text>
  constexpr Value(const Text& text) noexcept
      : Value(LAM_VALUE_TEXT, std::string_view(text).data(), std::string_view(text).size()) {}

  /// A shape, or axes.
  static constexpr Value ints(List<int64_t> numbers) noexcept {
    return {LAM_VALUE_INTS, numbers.data(), numbers.size()};
  }
  static Value arrays(List<Array> items) noexcept {
    static_assert(sizeof(Array) == sizeof(lam_array*));
    return {LAM_VALUE_ARRAYS, items.data(), items.size()};
  }

 private:
  constexpr Value(int64_t sort, const void* pointer, size_t count) noexcept
      : lam_value{sort, pointer, count, 0, 0, 0} {}
};
static_assert(sizeof(Value) == sizeof(lam_value));

/// An argument with its name: `{"axis", 1}`.
struct Named : lam_named {
  constexpr Named(std::string_view key, const Value& argument) noexcept
      : lam_named{key.data(), key.size(), argument} {}
};
static_assert(sizeof(Named) == sizeof(lam_named));

/// A function of a table, cheap to copy: `Function("sum")({x}, {{"axis", 1}})`.
class Function {
 public:
  explicit Function(const lam_function* function) noexcept : function_(function) {}
  explicit Function(std::string_view name, const lam_table* table = nullptr) {
    check(lam_table_find(table, name.data(), name.size(), &function_));
  }
  static std::vector<Function> all(const lam_table* table = nullptr) {
    std::vector<Function> functions;
    while (const lam_function* next = lam_table_function(table, std::ssize(functions))) {
      functions.emplace_back(next);
    }
    return functions;
  }

  const lam_function* get() const noexcept { return function_; }
  operator Value() const noexcept { return lam_value{LAM_VALUE_FUNCTION, function_, 0, 0, 0, 0}; }

  std::string_view name() const noexcept { return lam_function_name(get()); }
  std::string_view description() const noexcept { return lam_function_description(get()); }
  std::string_view family() const noexcept { return lam_function_family(get()); }
  std::string_view usage() const noexcept { return lam_function_usage(get()); }
  /// Whether any of these LAM_FUNCTION_* bits is set.
  bool is(uint32_t bits) const noexcept { return (lam_function_flags(get()) & bits) != 0; }
  int64_t output_count() const noexcept { return lam_function_output_count(get()); }
  const lam_value* identity() const noexcept { return lam_function_identity(get()); }
  std::vector<const lam_parameter*> parameters() const {
    return items<const lam_parameter*>(lam_function_parameter);
  }
  std::vector<std::string_view> kernels() const {
    return items<std::string_view>(lam_function_kernel);
  }

  /// Calls a function that has one result.
  Array operator()(List<Value> arguments, List<Named> named = {}) const {
    lam_array* result = nullptr;
    check(call_into(arguments, named, {&result, 1}, nullptr));
    return Array::adopt(result);
  }
  /// Calls a function that has any number of results.
  std::vector<Array> results(List<Value> arguments, List<Named> named = {}) const {
    int64_t count = output_count() < 0 ? 1 : output_count();
    for (;;) {
      std::vector<lam_array*> handles(static_cast<size_t>(count));
      std::vector<Array> arrays;
      arrays.reserve(handles.size());
      lam_error* error = call_into(arguments, named, handles, &count);
      if (count > std::ssize(handles)) {
        lam_error_release(error);
        continue;
      }
      check(error);
      handles.resize(static_cast<size_t>(count));
      for (lam_array* handle : handles) arrays.push_back(Array::adopt(handle));
      return arrays;
    }
  }

 private:
  lam_error* call_into(List<Value> arguments, List<Named> named, std::span<lam_array*> room,
                       int64_t* count) const noexcept {
    return lam_function_call(get(), arguments.data(), std::ssize(arguments), named.data(),
                             std::ssize(named), room.data(), std::ssize(room), count);
  }
  template <class Item>
  std::vector<Item> items(auto accessor) const {
    std::vector<Item> all;
    while (const auto* next = accessor(get(), std::ssize(all))) all.emplace_back(next);
    return all;
  }

  const lam_function* function_ = nullptr;
};

/// `call("add", {x, 1})`, or `call("sum", {x}, {{"axis", Value::ints({0, 2})}})`.
inline Array call(std::string_view name, List<Value> arguments, List<Named> named = {}) {
  return Function(name)(arguments, named);
}

}  // namespace lamina
