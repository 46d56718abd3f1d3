// The operation table. A row gives an operation its loops, its text for generated code and its
// entry in the registry. docs/architecture.md shows how to add one.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "engine/operation.hpp"
#include "lamina/support/simd.hpp"
#include "ops/formulas.hpp"

namespace lamina {

template <class Function>
struct Formula {
  const char* text;
};
template <class Function>
constexpr Formula<Function> make_formula(Function /*function*/, const char* text) {
  return {text};
}

/// One element's result for any type T: `LAMINA_FORMULA(bool, (T x, T y), x < y)`. The parameters
/// and the result may be T, Real<T> or any number type. A Two or a Maybe takes braces: `{x, true}`.
#define LAMINA_FORMULA(result, parameters, ...)                                    \
  ::lamina::make_formula([]<class T> parameters -> result { return __VA_ARGS__; }, \
                         #result " formula" #parameters " { return " #__VA_ARGS__ "; }")

/// A loop of one target, and the types of its tiles.
struct TypedLoop {
  Loop loop = nullptr;
  const char* formula = nullptr;
  const char* refusal = nullptr;
  int8_t formula_tag = 0;
  uint8_t input_count = 0;
  uint8_t count = 0;
  std::array<int8_t, kMaxOperands> tags{};
};

/// What ops/loops-inl.hpp makes of formulas. `+` joins them.
struct Loops {
  std::array<TypedLoop, 16> items{};
  size_t count = 0;

  constexpr void add(const TypedLoop& loop) { items.at(count++) = loop; }
  friend constexpr Loops operator+(Loops left, const Loops& right) {
    for (size_t i = 0; i < right.count; ++i) left.add(right.items[i]);
    return left;
  }
};

/// The 16-bit floats and their complex types get kernels wherever float32 and complex64 have them.
struct Row {
  const char* name = nullptr;
  const char* description = nullptr;
  /// At least one of these two. See Kernel for the meaning of `aware` and `optional`.
  Loops loops{};
  Loops aware{};
  /// For the real 16-bit floats, if their bits are a quicker way than float32.
  Loop on_half_bits = nullptr;
  Arithmetic arithmetic = Arithmetic::kNone;
  Optional optional = Optional::kIfAny;
  Rules rules{};
  /// Whether it asks something to which all integers give one answer.
  bool is_same_for_integers = false;
  std::optional<Value> identity{};
  /// For each float64 element, if it is more than the time to move it. It decides about threads.
  float nanoseconds = 0;
  std::array<const char*, 3> operands{};  // their names, unless they are x, or x1, x2...
  std::array<const char*, 2> aliases{};
};

/// Adds the functions of a family's rows: `add_rows(table, "logic", LAMINA_PER_TARGET(kRows))`.
void add_rows(Table& table, const char* family, const std::array<const Row*, kTargetCount>& rows,
              size_t count);

template <size_t Count>
void add_rows(Table& table, const char* family, const PerTarget<const Row[Count]>& rows) {
  std::array<const Row*, kTargetCount> firsts{};
  for (size_t i = 0; i < kTargetCount; ++i) firsts[i] = rows[static_cast<int32_t>(i)];
  add_rows(table, family, firsts, Count);
}

}  // namespace lamina
