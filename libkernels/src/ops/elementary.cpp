// The table's rows for the elementary functions that SLEEF computes.
#include <math.h>

#include "ops/math_formulas.hpp"
#include "ops/row.hpp"
#include "registry/builtins.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/elementary.cpp"
#include <hwy/foreach_target.h>

#include "ops/elementary-inl.hpp"
#include "ops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

LAMINA_SLEEF_1(SleefTan, tan, u10);
LAMINA_SLEEF_1(SleefAsin, asin, u10);
LAMINA_SLEEF_1(SleefAcos, acos, u10);
LAMINA_SLEEF_1(SleefAtan, atan, u10);
LAMINA_SLEEF_2(SleefAtan2, atan2, u10);
LAMINA_SLEEF_1(SleefSinh, sinh, u10);
LAMINA_SLEEF_1(SleefCosh, cosh, u10);
LAMINA_SLEEF_1(SleefTanh, tanh, u10);
LAMINA_SLEEF_1(SleefAsinh, asinh, u10);
LAMINA_SLEEF_1(SleefAcosh, acosh, u10);
LAMINA_SLEEF_1(SleefAtanh, atanh, u10);
LAMINA_SLEEF_2(SleefHypot, hypot, u05);
LAMINA_SLEEF_1(SleefExp2, exp2, u10);
LAMINA_SLEEF_1(SleefExpm1, expm1, u10);
LAMINA_SLEEF_1(SleefLog2, log2, u10);
LAMINA_SLEEF_1(SleefLog10, log10, u10);
LAMINA_SLEEF_1(SleefLog1p, log1p, u10);
LAMINA_SLEEF_1(SleefCbrt, cbrt, u10);
LAMINA_SLEEF_1(SleefErf, erf, u10);
LAMINA_SLEEF_1(SleefErfc, erfc, u15);
LAMINA_SLEEF_1(SleefLgamma, lgamma, u10);
LAMINA_SLEEF_1(SleefTgamma, tgamma, u10);

/// Where SLEEF keeps its bound for float32 and for float64.
struct Range {
  float low32, high32;
  double low64, high64;
};
constexpr float kAll = __builtin_inff();

/// SLEEF inside a range. The lanes outside it, which are rare, go to the C library's long double.
template <class Sleef, const Range& Good, long double (*Exact)(long double)>
struct Within {
  template <class V>
  static HWY_INLINE V of(V x) {
    const V low = for_width<V>(Good.low32, Good.low64);
    const V high = for_width<V>(Good.high32, Good.high64);
    return corrected<Exact>(Sleef::of(x), (x < low) | (x > high), x);
  }
};

/// For a function whose series begins x + O(x^Power). Where only that first term counts, SLEEF can
/// be just over 1 ULP out, and turns the least subnormals into zero.
template <class Function, int Power>
struct NearIdentity {
  template <class V>
  static HWY_INLINE V of(V x) {
    const V limit = Power == 2 ? for_width<V>(0x1p-25F, 0x1p-54) : for_width<V>(0x1p-12F, 0x1p-27);
    return magnitudes(x) < limit ? x : Function::of(x);
  }
};

/// Past these an intermediate result overflows.
constexpr Range kExpFits{-88, 88, -709, 709};
constexpr Range kSquareFits{-1e19F, 1e19F, -1e154, 1e154};
constexpr Range kLog1pFits{-kAll, 1e37F, -kAll, 1e307};
/// Below -2 lgamma has zeros, near which SLEEF bounds only the absolute error.
constexpr Range kLgammaFits{-2, 1e36F, -2, 1e305};

/// Below these the result nears the subnormals, where SLEEF loses its digits and its sign.
constexpr Range kTgammaFits{-27, kAll, -160, kAll};

/// lgammal itself would write to a global.
long double log_gamma(long double x) {
  int sign = 0;
  return lgammal_r(x, &sign);
}

using VectorLog1p = NearIdentity<Within<SleefLog1p, kLog1pFits, log1pl>, 2>;

/// Near the subnormals, the low halves of SLEEF's double-length numbers underflow.
template <class V>
HWY_INLINE auto is_tiny(V x) {
  return magnitudes(x) < for_width<V>(0x1p-100F, 0x1p-960);
}

/// SLEEF takes as long over numbers outside the domain as over any.
struct VectorAcosh {
  template <class V>
  static HWY_INLINE V of(V x) {
    const V nans = for_width<V>(NAN, NAN);
    if (!any_lane(x >= 1)) return nans;
    return x >= 1 ? Within<SleefAcosh, kSquareFits, acoshl>::of(x) : nans;
  }
};

struct VectorErf {
  template <class V>
  static HWY_INLINE V of(V x) {
    return corrected<erfl>(SleefErf::of(x), is_tiny(x) & (x != 0), x);
  }
};

struct VectorAtan2 {
  template <class V>
  static HWY_INLINE V of(V y, V x) {
    const V result = SleefAtan2::of(y, x);
    return corrected<atan2l>(result, is_tiny(result) & (y != 0), y, x);
  }
};

struct VectorLogAddExp {
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    const V gap = x == y ? V{} : x > y ? y - x : x - y;  // equal infinities have none
    return (x > y ? x : y) + VectorLog1p::of(VectorExp::of(gap));
  }
};

template <class Function, int Inputs = 1>
constexpr Loops float_loops(auto formula) {
  return custom_loops<kFloats, OverVectors<Function, Inputs>>(formula);
}

/// The loops of a function of one operand, which for complex numbers is the formula's.
#define LAMINA_REAL(name, ...) float_loops<__VA_ARGS__>(LAMINA_FORMULA(T, (T x), name(x)))
#define LAMINA_INEXACT(name, ...) \
  (LAMINA_REAL(name, __VA_ARGS__) + loops<kComplex>(LAMINA_FORMULA(T, (T x), name(x))))

// The array API standard gives the zero of tanh(inf + bj) the sign of b, and C that of sin(2b).
constexpr Loops kComplexTanh = loops<kComplex>(
    LAMINA_FORMULA(T, (T x), tanh(T{x.re, is_infinite(x.re) ? copysign(Real<T>{0}, x.im) : x.im})));
constexpr Loops kComplexTan = loops<kComplex>(
    LAMINA_FORMULA(T, (T x), tan(T{is_infinite(x.im) ? copysign(Real<T>{0}, x.re) : x.re, x.im})));

constexpr Row kRows[] = {
    {.name = "cbrt",
     .description = "The cube root of each element.",
     .loops = LAMINA_REAL(cbrt, SleefCbrt),
     .nanoseconds = 7},
    {.name = "hypot",
     .description = "The square root of x1 * x1 + x2 * x2, without overflow on the way.",
     .loops = float_loops<SleefHypot, 2>(LAMINA_FORMULA(T, (T x, T y), hypot(x, y))),
     .identity = 0,
     .nanoseconds = 4},
    {.name = "exp2",
     .description = "Two raised to each element.",
     .loops = LAMINA_INEXACT(exp2, SleefExp2),
     .nanoseconds = 2},
    {.name = "expm1",
     .description = "exp(x) - 1, accurate also where x is near 0.",
     .loops = LAMINA_INEXACT(expm1, NearIdentity<SleefExpm1, 2>),
     .nanoseconds = 4},
    {.name = "log2",
     .description = "The logarithm of each element to the base 2.",
     .loops = LAMINA_INEXACT(log2, SleefLog2),
     .nanoseconds = 4},
    {.name = "log10",
     .description = "The logarithm of each element to the base 10.",
     .loops = LAMINA_INEXACT(log10, SleefLog10),
     .nanoseconds = 4},
    {.name = "log1p",
     .description = "log(1 + x), accurate also where x is near 0.",
     .loops = LAMINA_INEXACT(log1p, VectorLog1p),
     .nanoseconds = 4},
    {.name = "logaddexp",
     .description = "log(exp(x1) + exp(x2)), without overflow on the way.",
     .loops = float_loops<VectorLogAddExp, 2>(LAMINA_FORMULA(T, (T x, T y), logaddexp(x, y))),
     .identity = -__builtin_inf(),
     .nanoseconds = 5},
    {.name = "cos",
     .description = "The cosine of each element, in radians.",
     .loops = LAMINA_INEXACT(cos, VectorCos),
     .nanoseconds = 1.3F},
    {.name = "tan",
     .description = "The tangent of each element, in radians.",
     .loops = LAMINA_REAL(tan, NearIdentity<ByRange<SleefTan>, 3>) + kComplexTan,
     .nanoseconds = 3},
    {.name = "asin",
     .description = "The inverse sine of each element, in radians.",
     .loops = LAMINA_INEXACT(asin, SleefAsin),
     .nanoseconds = 3,
     .aliases = {"arcsin"}},
    {.name = "acos",
     .description = "The inverse cosine of each element, in radians.",
     .loops = LAMINA_INEXACT(acos, SleefAcos),
     .nanoseconds = 4,
     .aliases = {"arccos"}},
    {.name = "atan",
     .description = "The inverse tangent of each element, in radians.",
     .loops = LAMINA_INEXACT(atan, SleefAtan),
     .nanoseconds = 4,
     .aliases = {"arctan"}},
    {.name = "atan2",
     .description = "The angle of the point (x2, x1), from -pi to pi.",
     .loops = float_loops<VectorAtan2, 2>(LAMINA_FORMULA(T, (T x, T y), atan2(x, y))),
     .nanoseconds = 6,
     .aliases = {"arctan2"}},
    {.name = "sinh",
     .description = "The hyperbolic sine of each element.",
     .loops = LAMINA_INEXACT(sinh, NearIdentity<Within<SleefSinh, kExpFits, sinhl>, 3>),
     .nanoseconds = 5},
    {.name = "cosh",
     .description = "The hyperbolic cosine of each element.",
     .loops = LAMINA_INEXACT(cosh, Within<SleefCosh, kExpFits, coshl>),
     .nanoseconds = 5},
    {.name = "tanh",
     .description = "The hyperbolic tangent of each element.",
     .loops = LAMINA_REAL(tanh, NearIdentity<SleefTanh, 3>) + kComplexTanh,
     .nanoseconds = 6},
    {.name = "asinh",
     .description = "The inverse hyperbolic sine of each element.",
     .loops = LAMINA_INEXACT(asinh, NearIdentity<Within<SleefAsinh, kSquareFits, asinhl>, 3>),
     .nanoseconds = 12,
     .aliases = {"arcsinh"}},
    {.name = "acosh",
     .description = "The inverse hyperbolic cosine of each element.",
     .loops = LAMINA_INEXACT(acosh, VectorAcosh),
     .nanoseconds = 10,
     .aliases = {"arccosh"}},
    {.name = "atanh",
     .description = "The inverse hyperbolic tangent of each element.",
     .loops = LAMINA_INEXACT(atanh, NearIdentity<SleefAtanh, 3>),
     .nanoseconds = 6,
     .aliases = {"arctanh"}},
    {.name = "erf",
     .description = "The error function of each element.",
     .loops = LAMINA_REAL(erf, VectorErf),
     .nanoseconds = 12},
    {.name = "erfc",
     .description = "1 - erf(x), accurate also where x is large.",
     .loops = LAMINA_REAL(erfc, SleefErfc),
     .nanoseconds = 15},
    {.name = "tgamma",
     .description = "The gamma function of each element.",
     .loops = LAMINA_REAL(tgamma, Within<SleefTgamma, kTgammaFits, tgammal>),
     .nanoseconds = 25,
     .aliases = {"gamma"}},
    {.name = "lgamma",
     .description = "The natural logarithm of the magnitude of the gamma function.",
     .loops = LAMINA_REAL(lgamma, Within<SleefLgamma, kLgammaFits, log_gamma>),
     .nanoseconds = 25},
};

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void lamina::add_elementary(Table& table) { add_rows(table, "math", LAMINA_PER_TARGET(kRows)); }
#endif
