// exp, log, sin and cos within 1 ULP. With fused multiply-add, short polynomials serve the usual
// range several times faster than SLEEF, which takes the lanes outside it and the other targets.
//
// The coefficients are minimax fits of the relative error, given beside each, from the lowest
// power.
#if defined(LAMINA_OPS_ELEMENTARY_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LAMINA_OPS_ELEMENTARY_INL_HPP
#undef LAMINA_OPS_ELEMENTARY_INL_HPP
#else
#define LAMINA_OPS_ELEMENTARY_INL_HPP
#endif

#include <hwy/highway.h>

#include <limits>

#include "ops/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {

LAMINA_SLEEF_1(SleefExp, exp, u10);
LAMINA_SLEEF_1(SleefLog, log, u10);
LAMINA_SLEEF_1(SleefSin, sin, u10);
LAMINA_SLEEF_1(SleefCos, cos, u10);

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3

namespace elementary {

using namespace hwy::HWY_NAMESPACE;

template <class T>
using Full = Vec<ScalableTag<T>>;
constexpr ScalableTag<float> kF32;
constexpr ScalableTag<double> kF64;
constexpr ScalableTag<int32_t> kI32;
constexpr ScalableTag<uint64_t> kU64;

/// Adding these rounds to an integer, which then lies in the low bits.
constexpr float kRound32 = 0x1.8p23F;
constexpr double kRound64 = 0x1.8p52;

template <class V, class T, class... Rest>
HWY_INLINE V horner(V x, T lowest, Rest... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return Set(DFromV<V>(), lowest);
  } else {
    return MulAdd(horner(x, higher...), x, Set(DFromV<V>(), lowest));
  }
}

/// The same polynomial as two chains of half the length, given the square of x.
template <class V, class T, class... Rest>
HWY_INLINE V in_pairs(V x, V square, T first, T second, Rest... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return horner(x, first, second);
  } else {
    return MulAdd(in_pairs(x, square, higher...), square, horner(x, first, second));
  }
}

/// x = k ln 2 + r, and exp(x) = 2^k (1 + r + r^2 P(r)).
struct Exp {
  static HWY_INLINE auto serves(Full<float> x) { return Lt(Abs(x), Set(kF32, 87)); }
  static HWY_INLINE auto serves(Full<double> x) { return Lt(Abs(x), Set(kF64, 708)); }

  static HWY_INLINE Full<float> of(Full<float> x) {
    const auto rounded = MulAdd(x, Set(kF32, 0x1.715476p0F), Set(kF32, kRound32));
    const auto k = Sub(rounded, Set(kF32, kRound32));
    const auto r = MulAdd(k, Set(kF32, 0x1.05c61p-29F), NegMulAdd(k, Set(kF32, 0x1.62e43p-1F), x));
    const auto y = horner(r, 1.0F, 1.0F, 0x1.fffffcp-2F, 0x1.555492p-3F, 0x1.5558b6p-5F,
                          0x1.1239a2p-7F, 0x1.6a473ap-10F);  // 2^-28.2
    return BitCast(kF32, Add(BitCast(kI32, y), ShiftLeft<23>(BitCast(kI32, rounded))));
  }

  static HWY_INLINE Full<double> of(Full<double> x) {
    const auto rounded = MulAdd(x, Set(kF64, 0x1.71547652b82fep0), Set(kF64, kRound64));
    const auto k = Sub(rounded, Set(kF64, kRound64));
    const auto r = NegMulAdd(k, Set(kF64, 0x1.abc9e3b39803fp-56),
                             NegMulAdd(k, Set(kF64, 0x1.62e42fefa39efp-1), x));
    const auto high = in_pairs(r, Mul(r, r), 0x1.555555555074dp-5, 0x1.11111111253e0p-7,
                               0x1.6c16c184538dap-10, 0x1.a01a013493f6fp-13, 0x1.a01999b6ca400p-16,
                               0x1.71df1315139a6p-19, 0x1.28adb7ccae29bp-22, 0x1.ad977d466cea0p-26);
    const auto p = MulAdd(MulAdd(high, r, Set(kF64, 0x1.5555555555508p-3)), r,
                          Set(kF64, 0x1.000000000000ap-1));  // 2^-57.9
    const auto y = MulAdd(MulAdd(p, r, Set(kF64, 1)), r, Set(kF64, 1));
    return BitCast(kF64, Add(BitCast(kU64, y), ShiftLeft<52>(BitCast(kU64, rounded))));
  }
};

/// x = 2^k (1 + f) with 1 + f between the roots of 1/2 and 2. ln 2 is split so that k times its
/// leading part is exact.
struct Log {
  template <class V>
  static HWY_INLINE auto serves(V x) {
    using Limits = std::numeric_limits<TFromV<V>>;
    return And(Ge(x, Set(DFromV<V>(), Limits::min())), Le(x, Set(DFromV<V>(), Limits::max())));
  }

  /// log(1 + f) = f - f^2 / 2 + f^3 P(f).
  static HWY_INLINE Full<float> of(Full<float> x) {
    const auto root_half = Set(kI32, 0x3F3504F3);
    const auto moved = Sub(BitCast(kI32, x), root_half);
    const auto k = ConvertTo(kF32, ShiftRight<23>(moved));
    const auto f =
        Sub(BitCast(kF32, Add(And(moved, Set(kI32, 0x7FFFFF)), root_half)), Set(kF32, 1));
    const auto square = Mul(f, f);
    const auto high = in_pairs(f, square, 0x1.99a01cp-3F, -0x1.54728ap-3F, 0x1.22d92ep-3F,
                               -0x1.0d8246p-3F, 0x1.055ed2p-3F, -0x1.38c9eap-4F);
    const auto p = MulAdd(high, square, horner(f, 0x1.555554p-2F, -0x1.000226p-2F));  // 2^-27.4
    const auto tail =
        MulAdd(square, MulAdd(p, f, Set(kF32, -0.5F)), Mul(k, Set(kF32, 0x1.7f7d1cp-20F)));
    return MulAdd(k, Set(kF32, 0x1.62e4p-1F), Add(f, tail));
  }

  /// With s = f / (2 + f) and h = f^2 / 2, log(1 + f) = 2 atanh(s) = f - h + s (h + s^2 P(s^2)).
  static HWY_INLINE Full<double> of(Full<double> x) {
    constexpr uint64_t kRootHalf = 0x3FE6A09E667F3BCD;
    const auto moved = Add(BitCast(kU64, x), Set(kU64, 0x3FF0000000000000 - kRootHalf));
    const auto k = Sub(BitCast(kF64, Or(ShiftRight<52>(moved), BitCast(kU64, Set(kF64, 0x1p52)))),
                       Set(kF64, 0x1p52 + 1023));
    const auto m = Add(And(moved, Set(kU64, 0xFFFFFFFFFFFFF)), Set(kU64, kRootHalf));
    const auto f = Sub(BitCast(kF64, m), Set(kF64, 1));
    const auto s = Div(f, Add(BitCast(kF64, m), Set(kF64, 1)));
    const auto z = Mul(s, s);
    const auto h = Mul(Mul(f, Set(kF64, 0.5)), f);
    const auto high =
        in_pairs(z, Mul(z, z), 0x1.999999997f98cp-2, 0x1.24924942340edp-2, 0x1.c71c51cd8d232p-3,
                 0x1.74664c2c86c2bp-3, 0x1.39a04ce041a35p-3, 0x1.2f14a71faa456p-3);
    const auto p = MulAdd(high, z, Set(kF64, 0x1.5555555555593p-1));  // 2^-59.5
    const auto tail = MulAdd(s, MulAdd(p, z, h), MulSub(k, Set(kF64, -0x1.718432a1b0e26p-35), h));
    return MulAdd(k, Set(kF64, 0x1.62e42ffp-1), Add(f, tail));
  }
};

/// cos(x) is sin(x + pi / 2), which the reduction of the argument takes in its stride.
template <bool Cosine>
struct Sin {
  static HWY_INLINE auto serves(Full<float> x) { return Lt(Abs(x), Set(kF32, 0x1p24F)); }
  static HWY_INLINE auto serves(Full<double> x) { return Lt(Abs(x), Set(kF64, 0x1p20)); }

  /// In float64: x = k pi + r, and sin(x) = (-1)^k r (1 + r^2 P(r^2)).
  static HWY_INLINE auto widened(Vec<Half<ScalableTag<float>>> narrow) {
    const auto x = PromoteTo(kF64, narrow);
    const auto per_pi = Set(kF64, 0x1.45f306dc9c883p-2);
    const auto half = Set(kF64, 0.5);
    const auto rounded = Cosine ? Add(MulAdd(x, per_pi, half), Set(kF64, kRound64))
                                : MulAdd(x, per_pi, Set(kF64, kRound64));
    const auto whole = Sub(rounded, Set(kF64, kRound64));
    const auto k = Cosine ? Sub(whole, half) : whole;
    const auto r = NegMulAdd(k, Set(kF64, 0x1.1a62633145c07p-53),
                             NegMulAdd(k, Set(kF64, 0x1.921fb54442d18p1), x));
    const auto p = horner(Mul(r, r), 1.0, -0x1.55554bc631bd3p-3, 0x1.110ed32634459p-7,
                          -0x1.9f6fed447bdaap-13, 0x1.5dbce8ad6d6dap-19);  // 2^-27.3
    const auto sign = BitCast(kF64, ShiftLeft<63>(BitCast(kU64, rounded)));
    return DemoteTo(Half<ScalableTag<float>>(), Mul(Xor(r, sign), p));
  }

  static HWY_INLINE Full<float> of(Full<float> x) {
    const Half<ScalableTag<float>> half;
    return Combine(kF32, widened(UpperHalf(half, x)), widened(LowerHalf(half, x)));
  }

  /// |x| = k pi / 2 + r + low. The first part of pi / 2 comes off exactly, and the second has so
  /// few bits that its product with k is exact. The result is the sine or cosine of r + low.
  static HWY_INLINE Full<double> of(Full<double> x) {
    const auto one = Set(kF64, 1);
    const auto size = Abs(x);
    const auto rounded = MulAdd(size, Set(kF64, 0x1.45f306dc9c883p-1), Set(kF64, kRound64));
    const auto k = Sub(rounded, Set(kF64, kRound64));
    const auto second = Set(kF64, 0x1.1a626331p-54);
    const auto rough = NegMulAdd(k, Set(kF64, 0x1.921fb54442d18p0), size);
    const auto r = NegMulAdd(k, second, rough);
    const auto low =
        NegMulAdd(k, Set(kF64, 0x1.1701b839a252p-88), NegMulAdd(k, second, Sub(rough, r)));

    const auto z = Mul(r, r);
    const auto zz = Mul(z, z);
    const auto half_z = Mul(z, Set(kF64, 0.5));
    const auto head = Sub(one, half_z);
    const auto s = horner(z, -0x1.5555555555548p-3, 0x1.111111110f730p-7, -0x1.a01a019be9218p-13,
                          0x1.71de35552b70dp-19, -0x1.ae5e4b8407fc7p-26,
                          0x1.5d8b55a1ebf2bp-33);  // 2^-57.9
    const auto c = in_pairs(z, zz, 0x1.555555555554bp-5, -0x1.6c16c16c15005p-10,
                            0x1.a01a019c8c7dep-16, -0x1.27e4f7ef0e183p-22, 0x1.1ee9d9c740455p-29,
                            -0x1.8fa553fd82d64p-37);  // 2^-63.9
    const auto sine = Add(r, MulAdd(Mul(z, r), s, Mul(low, head)));
    const auto cosine = Add(head, MulAdd(zz, c, NegMulAdd(r, low, Sub(Sub(one, head), half_z))));

    const auto quadrant = Add(BitCast(kU64, rounded), Set(kU64, Cosine ? 1 : 0));
    const auto chosen = IfThenElse(RebindMask(kF64, TestBit(quadrant, Set(kU64, 1))), cosine, sine);
    const auto sign = Xor(Cosine ? size : x, BitCast(kF64, ShiftLeft<62>(quadrant)));
    return Xor(chosen, And(sign, SignBit(kF64)));
  }
};

template <class Fast, class Slow>
struct Either {
  static HWY_INLINE Vector<float> of(Vector<float> x) { return choose<float>(x); }
  static HWY_INLINE Vector<double> of(Vector<double> x) { return choose<double>(x); }

  template <class T>
  static HWY_INLINE Vector<T> choose(Vector<T> x) {
    const Full<T> given{x};
    const auto served = Fast::serves(given);
    const Full<T> fast = Fast::of(given);
    if (HWY_LIKELY(AllTrue(ScalableTag<T>(), served))) return fast.raw;
    return IfThenElse(served, fast, Full<T>{Slow::of(x)}).raw;
  }
};

}  // namespace elementary

using VectorExp = elementary::Either<elementary::Exp, SleefExp>;
using VectorLog = elementary::Either<elementary::Log, SleefLog>;
using VectorSin = elementary::Either<elementary::Sin<false>, ByRange<SleefSin>>;
using VectorCos = elementary::Either<elementary::Sin<true>, ByRange<SleefCos>>;

#else

using VectorExp = SleefExp;
using VectorLog = SleefLog;
using VectorSin = ByRange<SleefSin>;
using VectorCos = ByRange<SleefCos>;

#endif

}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
