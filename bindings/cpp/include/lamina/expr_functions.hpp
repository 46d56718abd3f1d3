// The usual functions of expressions, under their names in docs/reference.md. Expr::call reaches
// all the others, and the parameters that these leave out.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include "lamina/expr.hpp"
#include "lamina/type_of.hpp"

namespace lamina {

// ---- Element-wise ----

#define LAMINA_UNARY(name)                            \
  inline Expr name(const Expr& x) {                   \
    static constinit detail::Builtin function(#name); \
    return Expr::call(function, {x});                 \
  }
#define LAMINA_BINARY(name)                           \
  template <class First, class Second>                \
    requires detail::Operands<First, Second>          \
  Expr name(const First& x1, const Second& x2) {      \
    static constinit detail::Builtin function(#name); \
    return Expr::call(function, {x1, x2});            \
  }

// clang-format off
LAMINA_UNARY(abs) LAMINA_UNARY(sign) LAMINA_UNARY(square) LAMINA_UNARY(reciprocal)
LAMINA_UNARY(sqrt) LAMINA_UNARY(cbrt) LAMINA_UNARY(exp) LAMINA_UNARY(exp2) LAMINA_UNARY(expm1)
LAMINA_UNARY(log) LAMINA_UNARY(log2) LAMINA_UNARY(log10) LAMINA_UNARY(log1p)
LAMINA_UNARY(sin) LAMINA_UNARY(cos) LAMINA_UNARY(tan)
LAMINA_UNARY(asin) LAMINA_UNARY(acos) LAMINA_UNARY(atan)
LAMINA_UNARY(sinh) LAMINA_UNARY(cosh) LAMINA_UNARY(tanh)
LAMINA_UNARY(asinh) LAMINA_UNARY(acosh) LAMINA_UNARY(atanh)
LAMINA_UNARY(erf) LAMINA_UNARY(erfc) LAMINA_UNARY(lgamma) LAMINA_UNARY(tgamma)
LAMINA_UNARY(floor) LAMINA_UNARY(ceil) LAMINA_UNARY(trunc) LAMINA_UNARY(round)
LAMINA_UNARY(real) LAMINA_UNARY(imag) LAMINA_UNARY(conj)
LAMINA_UNARY(isnan) LAMINA_UNARY(isinf) LAMINA_UNARY(isfinite) LAMINA_UNARY(signbit)
LAMINA_UNARY(logical_not) LAMINA_UNARY(is_missing)

LAMINA_BINARY(pow) LAMINA_BINARY(floor_divide) LAMINA_BINARY(hypot) LAMINA_BINARY(atan2)
LAMINA_BINARY(logaddexp) LAMINA_BINARY(copysign) LAMINA_BINARY(minimum) LAMINA_BINARY(maximum)
LAMINA_BINARY(logical_and) LAMINA_BINARY(logical_or) LAMINA_BINARY(logical_xor)
LAMINA_BINARY(fill_missing) LAMINA_BINARY(mask)
// clang-format on
#undef LAMINA_BINARY
#undef LAMINA_UNARY

                                                                                inline Expr
    where(const Expr& condition, const Operand& x1, const Operand& x2) {
  return Expr::call("where", {condition, x1, x2});
}
/// A bound of std::nullopt does not apply.
inline Expr clip(const Expr& x, const Operand& low, const Operand& high) {
  return Expr::call("clip", {x, low, high});
}
inline Expr astype(const Expr& x, const Type& dtype) { return Expr::call("astype", {x, dtype}); }
template <class T>
Expr astype(const Expr& x) {
  return astype(x, type_of<T>());
}

// ---- Reductions: `sum(x)`, `sum(x, 1)`, `sum(x, {0, 2}, {{"keepdims", true}})` ----

/// One axis, or several in braces. The default, also written `{}`, stands for all.
class Axes {
 public:
  Axes() noexcept = default;
  Axes(int64_t axis) : axes_(std::in_place, 1, axis) {}
  Axes(std::initializer_list<int64_t> axes) : axes_(axes) {}
  Axes(std::vector<int64_t> axes) noexcept : axes_(std::move(axes)) {}

  Value value() const noexcept { return axes_ ? Value::ints(*axes_) : Value(); }

 private:
  std::optional<std::vector<int64_t>> axes_;
};

#define LAMINA_REDUCTION(name, registered)                                         \
  inline Expr name(const Expr& x, const Axes& axes = {}, List<Named> named = {}) { \
    static constinit detail::Builtin function(registered);                         \
    return Expr::call(function, {x, axes.value()}, named);                         \
  }
LAMINA_REDUCTION(sum, "sum")
LAMINA_REDUCTION(prod, "prod")
LAMINA_REDUCTION(mean, "mean")
LAMINA_REDUCTION(var, "var")
LAMINA_REDUCTION(stddev, "std")
LAMINA_REDUCTION(min, "min")
LAMINA_REDUCTION(max, "max")
LAMINA_REDUCTION(argmin, "argmin")
LAMINA_REDUCTION(argmax, "argmax")
LAMINA_REDUCTION(any, "any")
LAMINA_REDUCTION(all, "all")
LAMINA_REDUCTION(count, "count")
LAMINA_REDUCTION(count_nonzero, "count_nonzero")
#undef LAMINA_REDUCTION

// ---- Views and tiles ----

inline Expr reshape(const Expr& x, List<int64_t> shape) {
  return Expr::call("reshape", {x, Value::ints(shape)});
}
inline Expr broadcast_to(const Expr& x, List<int64_t> shape) {
  return Expr::call("broadcast_to", {x, Value::ints(shape)});
}
inline Expr tile(const Expr& x, List<int64_t> repetitions) {
  return Expr::call("tile", {x, Value::ints(repetitions)});
}
inline Expr transpose(const Expr& x, const Axes& axes = {}) {
  return Expr::call("permute_dims", {x, axes.value()});
}
inline Expr squeeze(const Expr& x, const Axes& axes = {}) {
  return Expr::call("squeeze", {x, axes.value()});
}
inline Expr flip(const Expr& x, const Axes& axes = {}) {
  return Expr::call("flip", {x, axes.value()});
}
inline Expr expand_dims(const Expr& x, const Axes& axes) {
  return Expr::call("expand_dims", {x, axes.value()});
}

// ---- Fills, ranges and random numbers, which take no memory until they are stored ----

template <class T = double>
Expr zeros(List<int64_t> shape) {
  return Expr::call("zeros", {Value::ints(shape), type_of<T>()});
}
template <class T = double>
Expr ones(List<int64_t> shape) {
  return Expr::call("ones", {Value::ints(shape), type_of<T>()});
}
template <detail::Number T>
Expr full(List<int64_t> shape, T value) {
  return Expr::call("full", {Value::ints(shape), value, type_of<T>()});
}
inline Expr arange(const Value& start, const Value& stop = {}, const Value& step = 1) {
  return Expr::call("arange", {start, stop, step});
}
inline Expr linspace(const Value& start, const Value& stop, int64_t num, List<Named> named = {}) {
  return Expr::call("linspace", {start, stop, num}, named);
}

namespace detail {

inline Expr random(std::string_view name, List<Operand> arguments, List<Named> named,
                   const Type& dtype) {
  std::vector<Named> with_dtype(named.begin(), named.end());
  with_dtype.emplace_back("dtype", dtype);
  return Expr::call(name, arguments, with_dtype);
}

}  // namespace detail

/// `random_uniform<float>({n})`, or with the function's keywords: `{{"high", 10}, {"seed", 7}}`.
template <class T = double>
Expr random_uniform(List<int64_t> shape, List<Named> named = {}) {
  return detail::random("random_uniform", {Value::ints(shape)}, named, type_of<T>());
}
template <class T = double>
Expr random_normal(List<int64_t> shape, List<Named> named = {}) {
  return detail::random("random_normal", {Value::ints(shape)}, named, type_of<T>());
}
template <class T = int64_t>
Expr random_integers(List<int64_t> shape, const Value& low, const Value& high,
                     List<Named> named = {}) {
  return detail::random("random_integers", {Value::ints(shape), low, high}, named, type_of<T>());
}

}  // namespace lamina
