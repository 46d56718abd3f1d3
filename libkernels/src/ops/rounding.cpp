// The table's rows that take a number apart: rounding, signs, classes, and complex parts.
#include <algorithm>
#include <cmath>

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "ops/define_row.hpp"
#include "ops/math_formulas.hpp"
#include "registry/builtins.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/rounding.cpp"
#include <hwy/foreach_target.h>

#include "ops/complex-inl.hpp"
#include "ops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

constexpr Tags kWhole = kBool | kIntegers;
constexpr Tags kInexact = kFloats | kComplex;
constexpr Tags kAny = kBool | kNumbers;

constexpr auto kSame = LAMINA_FORMULA(T, (T x), x);
constexpr auto kNearest = LAMINA_FORMULA(T, (T x), rint(x));

/// A loop over the bits of a float type. Widened, a 16-bit type would have float32's neighbours.
template <Tag Bits>
constexpr Loops on_bits_of(Tag tag, auto formula) {
  Loops result = loops<only(Bits)>(formula);
  result.items[0].tags.fill(static_cast<int8_t>(tag));
  return result;
}
#define LAMINA_NEXT_AFTER(tag, bits, infinity) \
  on_bits_of<bits>(tag, LAMINA_FORMULA(T, (T x, T y), next_bits<T>(x, y, infinity)))

constexpr Row kRounding[] = {
    {.name = "ceil",
     .description = "Each element rounded up.",
     .loops = signless_loops<kWhole>(kSame) + loops<kFloats>(LAMINA_FORMULA(T, (T x), ceil(x)))},
    {.name = "floor",
     .description = "Each element rounded down.",
     .loops = signless_loops<kWhole>(kSame) + loops<kFloats>(LAMINA_FORMULA(T, (T x), floor(x)))},
    {.name = "trunc",
     .description = "Each element rounded towards zero.",
     .loops = signless_loops<kWhole>(kSame) + loops<kFloats>(LAMINA_FORMULA(T, (T x), trunc(x)))},
    {.name = "rint",
     .description = "Each element rounded to the nearest integer, ties to even, as a float.",
     .loops = loops<kInexact>(kNearest),
     .aliases = {"nearbyint"}},
};

constexpr Row kRound[] = {
    {.name = "round",
     .description = "Each element rounded to so many decimal places, ties to even.",
     .loops = signless_loops<kWhole>(kSame) + loops<kInexact>(kNearest)},
};

/// What `round` runs for places after the point, and for those before it.
constexpr Row kRoundToFraction[] = {
    {.name = "round",
     .description = "",
     .loops = loops<kInexact>(LAMINA_FORMULA(T, (T x, double scale), round_scaled<true>(x, scale))),
     .nanoseconds = 0.5F},
};
constexpr Row kRoundToTens[] = {
    {.name = "round",
     .description = "",
     .loops =
         loops<kIntegers>(LAMINA_FORMULA(T, (T x, uint64_t unit), nearest_multiple(x, unit))) +
         loops<kInexact>(LAMINA_FORMULA(T, (T x, double scale), round_scaled<false>(x, scale))),
     .nanoseconds = 0.5F},
};

constexpr Row kParts[] = {
    {.name = "sign",
     .description = "-1, 0 or 1 by the sign of each element; x / abs(x) for a complex one.",
     .loops = loops<kNumbers>(LAMINA_FORMULA(T, (T x), sign_of(x))),
     .rules = {.refuses_bools = true}},
    {.name = "signbit",
     .description = "Whether the sign bit of each element is set, as it is in -0.0.",
     .loops = loops<kFloats>(LAMINA_FORMULA(bool, (T x), copysign(T{1}, x) < 0))},
    {.name = "copysign",
     .description = "The magnitude of x1 with the sign of x2.",
     .loops = loops<kFloats>(LAMINA_FORMULA(T, (T x, T y), copysign(x, y)))},
    {.name = "fabs",
     .description = "The magnitude of each real element, as a float.",
     .loops = loops<kFloats>(LAMINA_FORMULA(T, (T x), fabs(x)))},
    {.name = "logb",
     .description = "The binary exponent of each element: log2(abs(x)) rounded down, exactly.",
     .loops = loops<kFloats>(LAMINA_FORMULA(T, (T x), exponent_of(x)))},
    {.name = "nextafter",
     .description = "The float that comes next after x1 in the direction of x2.",
     .loops = LAMINA_NEXT_AFTER(LAM_TAG_FLOAT16, LAM_TAG_UINT16, 0x7C00) +
              LAMINA_NEXT_AFTER(LAM_TAG_BFLOAT16, LAM_TAG_UINT16, 0x7F80) +
              LAMINA_NEXT_AFTER(LAM_TAG_FLOAT32, LAM_TAG_UINT32, 0x7F800000) +
              LAMINA_NEXT_AFTER(LAM_TAG_FLOAT64, LAM_TAG_UINT64, 0x7FF0000000000000)},
    {.name = "isinf",
     .description = "Whether each element, or either part of a complex one, is infinite.",
     .loops = signless_loops<kAny>(LAMINA_FORMULA(bool, (T x), is_infinite(x))),
     .is_same_for_integers = true},
    {.name = "isfinite",
     .description = "Whether each element is neither infinite nor NaN.",
     .loops = signless_loops<kAny>(LAMINA_FORMULA(bool, (T x), is_finite(x))),
     .is_same_for_integers = true},
    {.name = "real",
     .description = "The real part of each element.",
     .loops = signless_loops<(kBool | kReals)>(kSame) +
              loops<kComplex>(LAMINA_FORMULA(Real<T>, (T x), x.re))},
    {.name = "imag",
     .description = "The imaginary part of each element, which is 0 for a real one.",
     .loops = signless_loops<(kBool | kReals)>(LAMINA_FORMULA(T, (T), T{0})) +
              loops<kComplex>(LAMINA_FORMULA(Real<T>, (T x), x.im))},
    {.name = "conj",
     .description = "Each element with the opposite imaginary part.",
     .loops = signless_loops<kReals>(kSame) + custom_loops<kComplex, OverComplex<Conjugate>>(
                                                  LAMINA_FORMULA(T, (T x), {x.re, -x.im})),
     .on_half_bits = half_bits_loop(kSame),
     .aliases = {"conjugate"}},
};

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina {
namespace {

Array round_to_place(const Operation& operation, const Array& x, int64_t decimals,
                     const Array& out) {
  const Tag tag = tag_of(x) == LAM_TAG_BOOL ? LAM_TAG_INT8 : tag_of(x);
  const Kernel& kernel =
      *std::find_if(operation.kernels().begin(), operation.kernels().end(),
                    [&](const Kernel& other) { return lam_type_tag(other.types[0]) == tag; });
  if (is_integer(tag)) {
    uint64_t unit = decimals < -19 ? 0 : 1;
    for (; unit != 0 && decimals < 0; ++decimals) unit *= 10;
    return run_kernel(kernel, {x, unit}, out);
  }
  return run_kernel(kernel, {x, std::pow(10.0, std::fabs(static_cast<double>(decimals)))}, out);
}

Definition define_round() {
  Definition round = define_row("rounding", LAMINA_PER_TARGET(kRound));
  round.parameters = {positional("x", kAcceptsOperand), parameter("decimals", kAcceptsInt) = 0,
                      out_parameter()};
  round.body = [fraction = define_row("", LAMINA_PER_TARGET(kRoundToFraction)).operation,
                tens = define_row("", LAMINA_PER_TARGET(kRoundToTens)).operation](Call& call) {
    const int64_t decimals = call.integer("decimals");
    const Array out = call.array("out");
    const Array x = decimals != 0 ? call.array("x") : Array();
    if (!x || !is_number(tag_of(x)) || (decimals > 0 && sort_of(tag_of(x)) < Sort::kFloating)) {
      return call.give(apply("round", {call.value("x")}, out));
    }
    call.give(round_to_place(decimals > 0 ? *fraction : *tens, x, decimals, out));
  };
  return round;
}

}  // namespace

void add_rounding(Table& table) {
  add_rows(table, "rounding", LAMINA_PER_TARGET(kRounding));
  table.add(define_round());
  add_rows(table, "parts of numbers", LAMINA_PER_TARGET(kParts));
}

}  // namespace lamina
#endif
