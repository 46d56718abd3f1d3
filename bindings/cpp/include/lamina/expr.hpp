// Expressions in C++: arithmetic on arrays that runs, fused, when it is assigned to an Array.
// lamina/expr.h documents the calls, and lamina/expr_functions.hpp has the functions by name.
#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/expr.h"
#include "lamina/function.hpp"
#include "lamina/values.hpp"

namespace lamina {

class Expr;

/// An argument of an expression's call: an Expr, or whatever makes a Value. It borrows that.
struct Operand : lam_value {
  template <std::convertible_to<Value> T>
  Operand(const T& value) noexcept : lam_value(Value(value)) {}
  inline Operand(const Expr& expr) noexcept;
};
static_assert(sizeof(Operand) == sizeof(lam_value));

/// Calls that are put off. It owns its operands, and reads their values when it is evaluated, which
/// happens once. Copies share that result.
class Expr : public Handle<Expr, lam_expr, lam_expr_retain, lam_expr_release> {
 public:
  Expr() noexcept = default;
  Expr(const Array& array) : Expr(from(lam_expr_of, array.get())) {}

  /// Any function that has one result: `Expr::call("hypot", {x, 2.5})`.
  static Expr call(const Function& function, List<Operand> arguments, List<Named> named = {}) {
    lam_expr* result = nullptr;
    check(lam_expr_call(function.get(), arguments.data(), std::ssize(arguments), named.data(),
                        std::ssize(named), &result, 1, nullptr));
    return adopt(result);
  }
  static Expr call(std::string_view name, List<Operand> arguments, List<Named> named = {}) {
    return call(Function(name), arguments, named);
  }
  /// A function that has any number of results.
  static std::vector<Expr> results(const Function& function, List<Operand> arguments,
                                   List<Named> named = {}) {
    for (int64_t count = 4;;) {
      std::vector<lam_expr*> handles(static_cast<size_t>(count));
      std::vector<Expr> exprs;
      exprs.reserve(handles.size());
      lam_error* error =
          lam_expr_call(function.get(), arguments.data(), std::ssize(arguments), named.data(),
                        std::ssize(named), handles.data(), std::ssize(handles), &count);
      if (count > std::ssize(handles)) {
        lam_error_release(error);
        continue;
      }
      check(error);
      handles.resize(static_cast<size_t>(count));
      for (lam_expr* handle : handles) exprs.push_back(adopt(handle));
      return exprs;
    }
  }

  int32_t ndim() const noexcept { return lam_expr_ndim(get()); }
  std::span<const int64_t> shape() const noexcept {
    return {lam_expr_shape(get()), static_cast<size_t>(ndim())};
  }
  Type dtype() const noexcept { return Type::borrow(lam_expr_dtype(get())); }
  bool pending() const noexcept { return get() != nullptr && lam_expr_array(get()) == nullptr; }

  Expr index(List<Key> key) const {
    return from(lam_expr_index, get(), key.data(), std::ssize(key));
  }
  Expr operator[](const Key& item) const { return index({item}); }
  template <class... Items>
  Expr operator()(const Items&... items) const {
    return index(std::initializer_list<Key>{Key(items)...});
  }

  Array evaluate() const {
    const lam_expr* const handle = get();
    check(lam_expr_evaluate(&handle, 1));
    return Array::borrow(lam_expr_array(handle));
  }
  operator Array() const { return evaluate(); }
  template <class T>
  T as() const {
    return evaluate().as<T>();
  }
  /// Writes the values into `target`, by the rules of a function's `out`.
  void store(const Array& target) const&& { check(lam_expr_store(get(), target.get(), nullptr)); }
  /// An expression that lives on keeps the values that it has stored.
  void store(const Array& target) const& {
    evaluate_if_it_reads(target);
    check(lam_expr_store(get(), target.get(), nullptr));
  }
  /// Evaluates it now, if a write to `target` would change its values.
  void evaluate_if_it_reads(const Array& target) const {
    const lam_expr* const own = get();
    check(lam_expr_evaluate_readers(&own, 1, target.get()));
  }

  /// So that `if (x == y)` does not compile. Write `all(x == y).as<bool>()`, or `x.equals(y)`.
  explicit operator bool() const = delete;

  /// A variable may be given another expression, but a view that was just taken stores nothing.
  Expr(const Expr&) noexcept = default;
  Expr(Expr&&) noexcept = default;
  Expr& operator=(const Expr&) & noexcept = default;
  Expr& operator=(Expr&&) & noexcept = default;

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                                      const Expr& expr) {
    return stream << expr.evaluate();
  }
};
static_assert(sizeof(Expr) == sizeof(lam_expr*));

Operand::Operand(const Expr& expr) noexcept : lam_value{LAM_VALUE_EXPR, expr.get(), 0, 0, 0, 0} {}

/// Evaluates several together, so that they share their passes and what they have in common.
inline std::vector<Array> evaluate(List<Expr> exprs) {
  check(
      lam_expr_evaluate(reinterpret_cast<const lam_expr* const*>(exprs.data()), std::ssize(exprs)));
  return {exprs.begin(), exprs.end()};
}

/// Evaluates them, and describes their passes and temporaries.
inline std::string explain(List<Expr> exprs) {
  return string_from(lam_expr_explain, reinterpret_cast<const lam_expr* const*>(exprs.data()),
                     std::ssize(exprs), nullptr, 0);
}
inline std::string explain(const Expr& expr) { return explain(List<Expr>(&expr, 1)); }

// ---- Operators ----

namespace detail {

/// A function of the default table, found on first use. A static Function would have a guard, which
/// a fork could leave taken.
class Builtin {
 public:
  constexpr explicit Builtin(const char* name) noexcept : name_(name) {}
  operator Function() {
    if (found_.load(std::memory_order_acquire) == nullptr) found_ = Function(name_).get();
    return Function(found_.load(std::memory_order_acquire));
  }

 private:
  const char* name_;
  std::atomic<const lam_function*> found_ = nullptr;
};

template <class T>
concept ArrayLike = std::derived_from<T, Array> || std::same_as<T, Expr>;
template <class T>
concept Arithmetic = ArrayLike<T> || Number<T> || std::same_as<T, std::nullopt_t>;
template <class Left, class Right>
concept Operands = Arithmetic<Left> && Arithmetic<Right> && (ArrayLike<Left> || ArrayLike<Right>);
template <class T>
concept NamedExpr = std::same_as<T, Expr&> || std::same_as<T, const Expr&>;

}  // namespace detail

#define LAMINA_OPERATOR(symbol, name)                          \
  template <class Left, class Right>                           \
    requires detail::Operands<Left, Right>                     \
  Expr operator symbol(const Left& left, const Right& right) { \
    static constinit detail::Builtin function(name);           \
    return Expr::call(function, {left, right});                \
  }

// On an Array, `+=` writes the elements. On an Expr, it makes the variable another expression.
#define LAMINA_ASSIGNING_OPERATOR(symbol, name)                               \
  LAMINA_OPERATOR(symbol, name)                                               \
  template <class Right>                                                      \
    requires detail::Arithmetic<std::remove_cvref_t<Right>>                   \
  const Array& operator symbol##=(const Array & left, Right && right) {       \
    if constexpr (detail::NamedExpr<Right>) right.evaluate_if_it_reads(left); \
    (left symbol right).store(left);                                          \
    return left;                                                              \
  }                                                                           \
  template <class Right>                                                      \
    requires detail::Arithmetic<std::remove_cvref_t<Right>>                   \
  Expr& operator symbol##=(Expr & left, Right && right) {                     \
    return left = left symbol right;                                          \
  }

LAMINA_ASSIGNING_OPERATOR(+, "add")
LAMINA_ASSIGNING_OPERATOR(-, "subtract")
LAMINA_ASSIGNING_OPERATOR(*, "multiply")
LAMINA_ASSIGNING_OPERATOR(/, "divide")
LAMINA_ASSIGNING_OPERATOR(%, "remainder")
LAMINA_ASSIGNING_OPERATOR(&, "bitwise_and")
LAMINA_ASSIGNING_OPERATOR(|, "bitwise_or")
LAMINA_ASSIGNING_OPERATOR(^, "bitwise_xor")
LAMINA_ASSIGNING_OPERATOR(<<, "bitwise_left_shift")
LAMINA_ASSIGNING_OPERATOR(>>, "bitwise_right_shift")
LAMINA_OPERATOR(==, "equal")
LAMINA_OPERATOR(!=, "not_equal")
LAMINA_OPERATOR(<, "less")
LAMINA_OPERATOR(<=, "less_equal")
LAMINA_OPERATOR(>, "greater")
LAMINA_OPERATOR(>=, "greater_equal")
#undef LAMINA_ASSIGNING_OPERATOR
#undef LAMINA_OPERATOR

inline Expr operator+(const Expr& x) { return Expr::call("positive", {x}); }
inline Expr operator-(const Expr& x) { return Expr::call("negative", {x}); }
inline Expr operator~(const Expr& x) { return Expr::call("bitwise_invert", {x}); }

}  // namespace lamina
