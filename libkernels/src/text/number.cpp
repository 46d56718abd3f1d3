#include "text/number.hpp"

#include <cmath>
#include <compare>
#include <complex>

#include "lamina/support/guard.hpp"

namespace lamina::text {
namespace {

using enum Operator;
using Complex = std::complex<double>;
__extension__ using Unsigned = unsigned __int128;

constexpr int kIntegerBits = 127;

[[noreturn]] void fail_overflow() {
  fail_with_code(LAM_CODE_OVERFLOW,
                 "an integer is past the limit of 128 bits; write one operand as a float");
}

[[noreturn]] void fail_power() {
  fail_with_code(LAM_CODE_OVERFLOW, "the power is past the range of float64");
}

[[noreturn]] void fail_operands(Operator op, const char* sort) {
  fail(LAM_ERROR_TYPE, "'{}' does not take {}", info(op).symbol, sort);
}

void check_divisor(bool nonzero) {
  if (!nonzero) fail(LAM_ERROR_VALUE, "division by zero");
}

Integer add(Integer left, Integer right) {
  Integer sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) fail_overflow();
  return sum;
}

Integer subtract(Integer left, Integer right) {
  Integer difference = 0;
  if (__builtin_sub_overflow(left, right, &difference)) fail_overflow();
  return difference;
}

Integer multiply(Integer left, Integer right) {
  Integer product = 0;
  if (__builtin_mul_overflow(left, right, &product)) fail_overflow();
  return product;
}

Integer power(Integer base, Integer exponent) {
  Integer result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 != 0) result = multiply(result, base);
    if (exponent > 1) base = multiply(base, base);
  }
  return result;
}

/// Rounded once, which dividing two rounded operands would not be.
double divide(Integer left, Integer right) {
  const auto magnitude = [](Integer value) {
    return value < 0 ? -static_cast<Unsigned>(value) : static_cast<Unsigned>(value);
  };
  const Unsigned divisor = magnitude(right);
  Unsigned quotient = magnitude(left) / divisor;
  Unsigned rest = magnitude(left) % divisor;
  int exponent = 0;
  for (; rest != 0 && quotient >> 62 == 0; --exponent) {
    quotient = quotient * 2 + rest * 2 / divisor;
    rest = rest * 2 % divisor;
  }
  if (rest != 0) quotient |= 1;  // far below the rounding point, so it only breaks a tie
  const double result = std::ldexp(static_cast<double>(quotient), exponent);
  return (left < 0) != (right < 0) ? -result : result;
}

Integer shift(Operator op, Integer value, Integer count) {
  if (count < 0) fail(LAM_ERROR_VALUE, "the shift count is negative");
  const int bits = count < kIntegerBits ? static_cast<int>(count) : kIntegerBits;
  if (op == kShiftRight) return value >> bits;
  const Integer shifted = value << bits;
  if (shifted >> bits != value || (count > bits && value != 0)) fail_overflow();
  return shifted;
}

Number apply_complex(Operator op, Complex left, Complex right) {
  const auto number = [](Complex value) { return Number::of_complex(value.real(), value.imag()); };
  switch (op) {
    case kAdd: return number(left + right);
    case kSubtract: return number(left - right);
    case kMultiply: return number(left * right);
    case kDivide: check_divisor(right != 0.0); return number(left / right);
    case kPower: break;
    default: fail_operands(op, "complex numbers");
  }
  check_divisor(left != 0.0 || (right.real() >= 0 && right.imag() == 0));
  // Multiplying keeps small powers exact: 1j ** 2 is -1, with no residue.
  if (right.imag() == 0 && std::abs(right.real()) <= 100 &&
      right.real() == std::trunc(right.real())) {
    Complex result = 1;
    for (int i = static_cast<int>(std::abs(right.real())); i > 0; --i) result *= left;
    return number(right.real() < 0 ? 1.0 / result : result);
  }
  const Complex result = left == 0.0 ? Complex() : std::pow(left, right);
  if (std::isinf(result.real()) || std::isinf(result.imag())) fail_power();
  return number(result);
}

Number float_power(double base, double exponent) {
  const bool finite = std::isfinite(base) && std::isfinite(exponent);
  if (finite && base < 0 && exponent != std::trunc(exponent)) {
    return apply_complex(kPower, base, exponent);
  }
  check_divisor(base != 0 || !finite || exponent >= 0);
  const double result = std::pow(base, exponent);
  if (finite && std::isinf(result)) fail_power();
  return Number::of_float(result);
}

Number apply_float(Operator op, double left, double right) {
  switch (op) {
    case kAdd: return Number::of_float(left + right);
    case kSubtract: return Number::of_float(left - right);
    case kMultiply: return Number::of_float(left * right);
    case kDivide: check_divisor(right != 0); return Number::of_float(left / right);
    case kPower: return float_power(left, right);
    case kFloorDivide:
    case kRemainder: break;
    default: fail_operands(op, "floats");
  }
  check_divisor(right != 0);
  // fmod is exact, so the quotient comes from it: floor(1 / 0.1) would be 10, and is 9.
  double rest = std::fmod(left, right);
  double quotient = (left - rest) / right;
  if (rest != 0 && (rest < 0) != (right < 0)) {
    rest += right;
    quotient -= 1;
  }
  if (op == kRemainder) return Number::of_float(rest != 0 ? rest : std::copysign(0.0, right));
  if (quotient == 0) return Number::of_float(std::copysign(0.0, left / right));
  // It is whole but for rounding. Take the nearest whole number, and of two the lower.
  const double below = std::floor(quotient);
  return Number::of_float(quotient - below > 0.5 ? below + 1 : below);
}

Number apply_integer(Operator op, Integer left, Integer right) {
  switch (op) {
    case kAdd: return Number::of_int(add(left, right));
    case kSubtract: return Number::of_int(subtract(left, right));
    case kMultiply: return Number::of_int(multiply(left, right));
    case kDivide: check_divisor(right != 0); return Number::of_float(divide(left, right));
    case kAnd: return Number::of_int(left & right);
    case kOr: return Number::of_int(left | right);
    case kXor: return Number::of_int(left ^ right);
    case kShiftLeft:
    case kShiftRight: return Number::of_int(shift(op, left, right));
    case kPower:
      return right >= 0 ? Number::of_int(power(left, right))
                        : float_power(static_cast<double>(left), static_cast<double>(right));
    case kFloorDivide:
    case kRemainder: break;
    default: fail_operands(op, "integers");
  }
  check_divisor(right != 0);
  if (right == -1) return Number::of_int(op == kRemainder ? 0 : subtract(0, left));
  const Integer rest = left % right;
  const bool rounded_up = rest != 0 && (rest < 0) != (right < 0);
  if (op == kRemainder) return Number::of_int(rounded_up ? rest + right : rest);
  return Number::of_int(left / right - (rounded_up ? 1 : 0));
}

/// Of the real parts. An integer is compared exactly, not as its nearest float.
std::partial_ordering order(const Number& left, const Number& right) {
  if (left.is_integral() && right.is_integral()) return left.integer <=> right.integer;
  if (right.is_integral()) return 0 <=> order(right, left);
  if (!left.is_integral() || left.real != right.real) return left.real <=> right.real;
  if (right.real >= std::ldexp(1.0, kIntegerBits)) return std::partial_ordering::less;
  return left.integer <=> static_cast<Integer>(right.real);
}

bool compare(Operator op, const Number& left, const Number& right) {
  const std::partial_ordering result = order(left, right);
  if (op == kEqual || op == kNotEqual) {
    return (result == 0 && left.imaginary == right.imaginary) == (op == kEqual);
  }
  if (left.kind == Number::Kind::kComplex || right.kind == Number::Kind::kComplex) {
    fail_operands(op, "complex numbers");
  }
  switch (op) {
    case kLess: return result < 0;
    case kLessEqual: return result <= 0;
    case kGreater: return result > 0;
    default: return result >= 0;
  }
}

}  // namespace

lam_value Number::value() const {
  lam_value result{LAM_VALUE_INT, nullptr, 0, static_cast<int64_t>(integer), real, imaginary};
  switch (kind) {
    case Kind::kBool: result.kind = LAM_VALUE_BOOL; break;
    case Kind::kFloat: result.kind = LAM_VALUE_FLOAT; break;
    case Kind::kComplex: result.kind = LAM_VALUE_COMPLEX; break;
    case Kind::kInt:
      if (integer == result.integer) break;
      result.kind = integer == static_cast<uint64_t>(integer) ? LAM_VALUE_UINT : LAM_VALUE_BIG_INT;
      break;
  }
  return result;
}

Number apply(Operator op, const Number& operand) {
  if (operand.is_integral()) {
    if (op == kInvert) return Number::of_int(~operand.integer);
    return Number::of_int(op == kNegative ? subtract(0, operand.integer) : operand.integer);
  }
  const bool complex = operand.kind == Number::Kind::kComplex;
  if (op == kInvert) fail_operands(op, complex ? "complex numbers" : "floats");
  if (op == kPositive) return operand;
  return complex ? Number::of_complex(-operand.real, -operand.imaginary)
                 : Number::of_float(-operand.real);
}

Number apply(Operator op, const Number& left, const Number& right) {
  if (is_comparison(op)) return Number::of_bool(compare(op, left, right));
  switch (std::max(left.kind, right.kind)) {
    case Number::Kind::kComplex:
      return apply_complex(op, {left.real, left.imaginary}, {right.real, right.imaginary});
    case Number::Kind::kFloat: return apply_float(op, left.real, right.real);
    case Number::Kind::kInt: return apply_integer(op, left.integer, right.integer);
    case Number::Kind::kBool: break;
  }
  const Number result = apply_integer(op, left.integer, right.integer);
  return op == kAnd || op == kOr || op == kXor ? Number::of_bool(result.integer != 0) : result;
}

}  // namespace lamina::text
