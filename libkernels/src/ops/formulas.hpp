// The words in which the table's formulas are written: plain functions of one element that never
// trap. They use nothing of C++'s library, so that generated device code can use them too.
#pragma once

#include <stdint.h>

#include "ops/libm.hpp"

namespace lamina::formula {

template <class T>
struct Complex {
  T re;
  T im;

  friend Complex operator+(Complex x, Complex y) { return {x.re + y.re, x.im + y.im}; }
  friend Complex operator-(Complex x, Complex y) { return {x.re - y.re, x.im - y.im}; }
  friend Complex operator-(Complex x) { return {-x.re, -x.im}; }
  friend Complex operator*(Complex x, Complex y) {
    return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
  }
  friend bool operator==(Complex x, Complex y) { return x.re == y.re && x.im == y.im; }
};

/// The type of a complex number's parts, and any other type itself.
template <class T>
struct PartOf {
  using Type = T;
};
template <class T>
struct PartOf<Complex<T>> {
  using Type = T;
};
template <class T>
using Real = typename PartOf<T>::Type;

template <class T>
concept Inexact = Real<T>(1.5) != Real<T>(1);
template <class T>
concept Float = Inexact<T> && sizeof(T) == sizeof(Real<T>);
template <class T>
concept Signed = !Inexact<T> && T(-1) < T(0);

/// The result of a formula with two outputs.
template <class T, class U = T>
struct Two {
  T first;
  U second;
};

/// The result of a formula that decides whether it is present.
template <class T>
using Maybe = Two<T, bool>;

// ---- The C library's functions, for float and double ----

LAMINA_FROM_LIBM_1(fabs)
LAMINA_FROM_LIBM_1(floor)
LAMINA_FROM_LIBM_1(sqrt)
LAMINA_FROM_LIBM_1(exp)
LAMINA_FROM_LIBM_1(log)
LAMINA_FROM_LIBM_1(sin)
LAMINA_FROM_LIBM_2(copysign)
LAMINA_FROM_LIBM_2(fmod)
LAMINA_FROM_LIBM_2(hypot)
LAMINA_FROM_LIBM_2(pow)
LAMINA_FROM_LIBM_COMPLEX(sqrt)
LAMINA_FROM_LIBM_COMPLEX(exp)
LAMINA_FROM_LIBM_COMPLEX(log)
LAMINA_FROM_LIBM_COMPLEX(sin)

// ---- Arithmetic ----

/// `x * y` without the promotion of uint16 to int, which can overflow. Integers are unsigned.
template <class T>
T times(T x, T y) {
  if constexpr (Inexact<T> || sizeof(T) >= 4) {
    return x * y;
  } else {
    return static_cast<T>(uint32_t{x} * uint32_t{y});
  }
}

template <class T>
T wrapping_negative(T x) {
  if constexpr (sizeof(T) <= 4) {
    return static_cast<T>(0 - static_cast<uint32_t>(x));
  } else {
    return static_cast<T>(0 - static_cast<uint64_t>(x));
  }
}

/// Within 1.5 ULP, in operations that vectorise, as hypot does not.
template <class T>
T complex_magnitude(Complex<T> x) {
  constexpr T kInfinity = __builtin_inff();
  const double re = fabs(x.re);
  const double im = fabs(x.im);
  double scale = 1;  // keeps the squares in range
  double back = 1;
  if constexpr (sizeof(T) == sizeof(double)) {
    scale = re + im > 0x1p500 ? 0x1p-600 : re + im < 0x1p-500 ? 0x1p600 : 1;
    back = re + im > 0x1p500 ? 0x1p600 : re + im < 0x1p-500 ? 0x1p-600 : 1;
  }
  const auto size =
      static_cast<T>(sqrt(re * scale * (re * scale) + im * scale * (im * scale)) * back);
  return fabs(x.re) == kInfinity ? kInfinity : fabs(x.im) == kInfinity ? kInfinity : size;
}

template <class T>
Real<T> magnitude(T x) {
  if constexpr (Float<T>) {
    return fabs(x);
  } else if constexpr (Inexact<T>) {
    return complex_magnitude(x);
  } else if constexpr (Signed<T>) {
    return x < 0 ? wrapping_negative(x) : x;
  } else {
    return x;
  }
}

/// Smith's method, which avoids overflow in the denominator.
template <class T>
Complex<T> operator/(Complex<T> x, Complex<T> y) {
  if (y.re == 0 && y.im == 0) return {x.re / fabs(y.re), x.im / fabs(y.im)};
  // With a branch for each case, GCC 12.2 fuses the products, though contraction is off.
  const bool is_flat = fabs(y.re) >= fabs(y.im);
  const T large = is_flat ? y.re : y.im;
  const T small = is_flat ? y.im : y.re;
  const T along = is_flat ? x.re : x.im;
  const T across = is_flat ? x.im : x.re;
  const T ratio = small / large;
  const T scale = large + small * ratio;
  const T turned = along * ratio;
  return {(along + across * ratio) / scale,
          ((is_flat ? across : turned) - (is_flat ? turned : across)) / scale};
}

/// divmod of floats, given `fmod(x, y)`.
template <Float T>
Two<T> divmod_from_rest(T x, T y, T rest) {
  const bool rounded_up = rest * copysign(T{1}, y) < 0;
  const T quotient = (x - rest) / y - (rounded_up ? T{1} : T{0});
  const T whole = floor(quotient);  // the division may have fallen just short of an integer
  const T nearest = whole + (quotient - whole > T{0.5} ? T{1} : T{0});
  const T ratio = x / y;
  const T wrapped = rest + (rounded_up ? y : T{0});
  return {y == 0 ? ratio : copysign(nearest, ratio), copysign(wrapped, y)};
}

/// The quotient rounded down, and the remainder with the sign of y. Integers give 0 if y is 0.
template <Float T>
Two<T> divmod(T x, T y) {
  return divmod_from_rest(x, y, fmod(x, y));
}

template <class T>
Two<T> divmod(T x, T y) {
  // 1 stands in for the divisors that would trap.
  const bool negates = Signed<T> && y == T(-1);
  const T divisor = negates || y == 0 ? T{1} : y;
  T quotient;
  if constexpr (sizeof(T) <= 2) {  // these divisions vectorise, and truncate to the exact quotient
    quotient = static_cast<T>(static_cast<float>(x) / static_cast<float>(divisor));
  } else if constexpr (sizeof(T) == 4 && Signed<T>) {
    quotient = static_cast<T>(static_cast<double>(x) / static_cast<double>(divisor));
  } else {
    quotient = x / divisor;
  }
  auto rest = static_cast<T>(x - quotient * divisor);
  if constexpr (Signed<T>) {
    const bool rounded_up = rest != 0 && (rest ^ y) < 0;
    rest = static_cast<T>(rest + (rounded_up ? y : 0));
    quotient = negates ? wrapping_negative(x) : static_cast<T>(quotient - (rounded_up ? 1 : 0));
  }
  return {y == 0 ? T{0} : quotient, rest};
}

template <class T>
T power_by_squaring(T x, uint64_t exponent, T one) {
  if (exponent == 0) return one;
  for (; (exponent & 1) == 0; exponent >>= 1) x = times(x, x);
  T result = x;  // and not `one * x`, which differs for an infinite complex number
  while ((exponent >>= 1) != 0) {
    x = times(x, x);
    if ((exponent & 1) != 0) result = times(result, x);
  }
  return result;
}

template <class T>
T integer_power(T x, T y) {
  return static_cast<T>(power_by_squaring<uint64_t>(x, y, 1));
}

template <class T>
Complex<T> pow(Complex<T> x, Complex<T> y) {
  const Complex<T> one{1, 0};
  if (y.im == 0 && fabs(y.re) < 100 && y.re == floor(y.re)) {
    const Complex<T> z = power_by_squaring(x, static_cast<uint64_t>(fabs(y.re)), one);
    return y.re < 0 ? one / z : z;
  }
  if (x.re == 0 && x.im == 0 && y.re > 0) return {0, 0};
  if (y.im == 0 && y.re == T(0.5)) return sqrt(x);
  const Complex<double> z = exp(Complex<double>{y.re, y.im} * log(Complex<double>{x.re, x.im}));
  return {static_cast<T>(z.re), static_cast<T>(z.im)};
}

// ---- Order ----

template <class T>
bool is_nan(T x) {
  if constexpr (Inexact<T>) {
    return !(x == x);  // NOLINT(misc-redundant-expression)
  } else {
    return false;
  }
}

/// The position of the last of `count` rising numbers that is not above x, or else 0.
inline int64_t last_not_above(const int64_t* numbers, int64_t count, int64_t x) {
  int64_t low = 0;
  while (count > 1) {
    const int64_t half = count / 2;
    if (numbers[low + half] <= x) low += half;
    count -= half;
  }
  return low;
}

/// Exact comparisons of int64 with uint64.
inline bool is_less(int64_t x, uint64_t y) { return x < 0 || static_cast<uint64_t>(x) < y; }
inline bool is_less(uint64_t x, int64_t y) { return y > 0 && x < static_cast<uint64_t>(y); }
inline bool is_same(int64_t x, uint64_t y) { return x >= 0 && static_cast<uint64_t>(x) == y; }
inline bool is_same(uint64_t x, int64_t y) { return is_same(y, x); }

// ---- Truth, without the branches of && and ||, which keep a loop from being vectorised ----

inline bool all_of(bool x, bool y) { return x & y; }
inline bool any_of(bool x, bool y) { return x | y; }

/// Whether a three-valued result is known: both operands are, or one that settles it alone.
inline bool is_decided(bool x_settles, bool y_settles, bool has_x, bool has_y) {
  return any_of(all_of(has_x, any_of(has_y, x_settles)), all_of(has_y, y_settles));
}

// ---- Bits. A shift by the width or more, or by a negative count, moves every bit out. ----

template <class T>
T shifted_left(T x, T count) {  // T is unsigned
  constexpr T kBits = 8 * sizeof(T);
  return count < kBits ? static_cast<T>(x << (count & (kBits - 1))) : T{0};
}

template <class T>
T shifted_right(T x, T count) {
  constexpr T kBits = 8 * sizeof(T);
  const bool stays = (count & ~(kBits - 1)) == 0;
  // A negative number is shifted as its complement, since compilers vectorise only that form.
  T sign = 0;
  if constexpr (Signed<T>) sign = x < 0 ? -1 : 0;
  const auto bits = static_cast<T>(x ^ sign);
  return static_cast<T>((stays ? static_cast<T>(bits >> (count & (kBits - 1))) : T{0}) ^ sign);
}

}  // namespace lamina::formula
