// Numbers written in expression text, and Python's arithmetic on them.
#pragma once

#include <cstdint>

#include "lamina/value.h"
#include "text/operator.hpp"

namespace lamina::text {

/// Wide enough that arithmetic is exact well past every integer type of an array.
__extension__ using Integer = __int128;

/// A number without a type of its own: it stays weak until it meets an array.
struct Number {
  enum class Kind : uint8_t { kBool, kInt, kFloat, kComplex };

  static Number of_bool(bool value) { return {Kind::kBool, value ? 1 : 0, value ? 1.0 : 0.0, 0}; }
  static Number of_int(Integer value) { return {Kind::kInt, value, static_cast<double>(value), 0}; }
  static Number of_float(double value) { return {Kind::kFloat, 0, value, 0}; }
  static Number of_complex(double re, double im) { return {Kind::kComplex, 0, re, im}; }

  bool is_integral() const { return kind <= Kind::kInt; }
  lam_value value() const;

  Kind kind = Kind::kInt;
  Integer integer = 0;  // of a bool or an int
  double real = 0;      // of every kind
  double imaginary = 0;
};

/// These fail where Python raises, and where an integer needs more than 128 bits.
Number apply(Operator op, const Number& operand);
Number apply(Operator op, const Number& left, const Number& right);

}  // namespace lamina::text
