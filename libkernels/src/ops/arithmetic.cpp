// The table's rows for arithmetic.
#include <math.h>

#include <algorithm>

#include "ops/math_formulas.hpp"
#include "ops/row.hpp"
#include "registry/builtins.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "ops/complex-inl.hpp"
#include "ops/division-inl.hpp"
#include "ops/loops-inl.hpp"
#include "ops/ordered-inl.hpp"
#include "ops/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

// An exact function has no bound in its name, and so on the baseline no underscore before one.
#define Sleef_fmodf4_ Sleef_fmodf4
#define Sleef_fmodd2_ Sleef_fmodd2
LAMINA_SLEEF_2(SleefFmod, fmod, );

/// SLEEF's is exact but for huge quotients and operands near the ends of the range.
struct VectorFmod {
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    const V size = magnitudes(x);
    const V limit = for_width<V>(0x1p60F, 0x1p500);
    const auto extreme = (size > limit) | (magnitudes(y) > limit) | (magnitudes(y) * limit < 1);
    return corrected<fmodl>(SleefFmod::of(extreme ? V{} : x, y), extreme, x, y);
  }
};

/// Computes fmod in vectors, and then a formula of the operands and that rest.
template <class Function, size_t Outputs>
struct AfterFmod {
  template <class T>
  static lam_error* run(void* /*context*/, void* const* tiles, int64_t count) {
    constexpr int64_t kStep = 256;
    T rests[kStep];
    for (int64_t done = 0; done < count; done += kStep) {
      const auto at = [&](size_t i) { return static_cast<T*>(tiles[i]) + done; };
      void* const part[] = {at(0), at(1), rests, at(2), at(1 + Outputs)};
      const int64_t step = std::min(kStep, count - done);
      OverVectors<VectorFmod, 2>::run<T>(nullptr, part, step);
      Instance<Function, T>::run(nullptr, part, step);
    }
    return nullptr;
  }
};

template <size_t Outputs, class Function>
constexpr Loops loops_after_fmod(auto whole, Formula<Function> /*from_rest*/) {
  return custom_loops<kFloats, AfterFmod<Function, Outputs>>(whole);
}

template <Wanted Which, class Function>
constexpr Loops integer_division_loops(Formula<Function> formula) {
  return custom_loops<kIntegers, ByOneDivisor<Function, Which>>(formula);
}

template <Wanted Which>
constexpr Loops division_loops(auto whole, auto from_rest) {
  return integer_division_loops<Which>(whole) +
         loops_after_fmod<(Which == Wanted::kBoth ? 2 : 1)>(whole, from_rest);
}
#define LAMINA_DIVISION(wanted, result, part)                \
  division_loops<Wanted::wanted>(                            \
      LAMINA_FORMULA(result, (T x, T y), divmod(x, y) part), \
      LAMINA_FORMULA(result, (T x, T y, T rest), divmod_from_rest(x, y, rest) part))

/// Beside an infinity the array API standard has the plain quotient, unlike Python's divmod.
constexpr Loops kFloorDivision =
    integer_division_loops<Wanted::kQuotient>(LAMINA_FORMULA(T, (T x, T y), divmod(x, y).first)) +
    loops_after_fmod<1>(
        LAMINA_FORMULA(T, (T x, T y), is_finite(x) && is_finite(y) ? divmod(x, y).first : x / y),
        LAMINA_FORMULA(T, (T x, T y, T rest),
                       is_finite(x) && is_finite(y) ? divmod_from_rest(x, y, rest).first : x / y));

/// x86 multiplies no bytes, so the even and the odd ones go as 16-bit numbers, where they lie.
lam_error* multiply_bytes(void* /*context*/, void* const* tiles, int64_t count) {
  using Pairs = Vector<uint16_t>;
  constexpr int64_t kStep = kVectorBytes;
  const auto* const left = static_cast<const uint8_t*>(tiles[0]);
  const auto* const right = static_cast<const uint8_t*>(tiles[1]);
  auto* const results = static_cast<uint8_t*>(tiles[2]);
  int64_t i = 0;
#pragma GCC unroll 2
  for (; i + kStep <= count; i += kStep) {
    const auto x = load<Pairs>(left + i);
    const auto y = load<Pairs>(right + i);
    store(results + i, Pairs((x * y & 0xFF) | (x >> 8) * (y & 0xFF00)));
  }
  for (; i < count; ++i) results[i] = static_cast<uint8_t>(left[i] * right[i]);
  return nullptr;
}

constexpr Loops with_byte_loop(Loop loop, Loops loops) {
  for (TypedLoop& item : loops.items) {
    if (item.formula_tag == LAM_TAG_UINT8) item.loop = loop;
  }
  return loops;
}

constexpr auto kSum = LAMINA_FORMULA(T, (T x, T y), x + y);
constexpr auto kProduct = LAMINA_FORMULA(T, (T x, T y), times(x, y));
constexpr auto kSquare = LAMINA_FORMULA(T, (T x), times(x, x));

constexpr Row kRows[] = {
    {.name = "add",
     .description = "The sum of each pair of elements.",
     .loops = loops<kBool>(LAMINA_FORMULA(T, (T x, T y), x | y)) +
              signless_loops<(kIntegers | kComplex)>(kSum) +
              custom_loops<kFloats, OverPairs<OrderedSum>>(kSum),
     .arithmetic = Arithmetic::kAdd,
     .identity = 0},
    {.name = "subtract",
     .description = "The difference of each pair of elements.",
     .loops = signless_loops<kNumbers>(LAMINA_FORMULA(T, (T x, T y), x - y)),
     .arithmetic = Arithmetic::kSubtract,
     .rules = {.refuses_bools = true}},
    {.name = "multiply",
     .description = "The product of each pair of elements.",
     .loops = loops<kBool>(LAMINA_FORMULA(T, (T x, T y), x& y)) +
              with_byte_loop(multiply_bytes, signless_loops<kIntegers>(kProduct)) +
              custom_loops<kFloats, OverPairs<OrderedProduct>>(kProduct) +
              custom_loops<kComplex, OverComplex<Product, 2>>(kProduct),
     .arithmetic = Arithmetic::kMultiply,
     .identity = 1},
    {.name = "divide",
     .description = "The quotient of each pair of elements; integers give float64.",
     .loops = loops<(kFloats | kComplex)>(LAMINA_FORMULA(T, (T x, T y), x / y)),
     .arithmetic = Arithmetic::kDivide,
     .rules = {.integers_as_float64 = true},
     .nanoseconds = 0.3F,
     .aliases = {"true_divide"}},
    {.name = "floor_divide",
     .description = "The quotient rounded down; an integer divided by zero gives 0.",
     .loops = kFloorDivision,
     .nanoseconds = 4},
    {.name = "remainder",
     .description = "What floor_divide leaves over, with the sign of the divisor.",
     .loops = LAMINA_DIVISION(kRemainder, T, .second),
     .nanoseconds = 4,
     .aliases = {"mod"}},
    {.name = "divmod",
     .description = "The quotient rounded down and the remainder, in one pass, as in Python.",
     .loops = LAMINA_DIVISION(kBoth, Two<T>, ),
     .nanoseconds = 4},
    {.name = "square",
     .description = "Each element times itself.",
     .loops =
         signless_loops<kReals>(kSquare) + custom_loops<kComplex, OverComplex<Square>>(kSquare),
     .arithmetic = Arithmetic::kSquare},
    {.name = "reciprocal",
     .description = "One over each element; integers give float64.",
     .loops = loops<kFloats>(LAMINA_FORMULA(T, (T x), 1 / x)) +
              loops<kComplex>(LAMINA_FORMULA(T, (T x), T{1, 0} / x)),
     .rules = {.integers_as_float64 = true},
     .nanoseconds = 0.3F},
    {.name = "negative",
     .description = "Each element with the opposite sign.",
     .loops = signless_loops<kNumbers>(LAMINA_FORMULA(T, (T x), -x)),
     .on_half_bits = half_bits_loop(LAMINA_FORMULA(T, (T x), x ^ 0x8000)),
     .arithmetic = Arithmetic::kNegative,
     .rules = {.refuses_bools = true}},
    {.name = "positive",
     .description = "Each element as it is.",
     .loops = signless_loops<kNumbers>(LAMINA_FORMULA(T, (T x), x)),
     .on_half_bits = half_bits_loop(LAMINA_FORMULA(T, (T x), x)),
     .rules = {.refuses_bools = true}},
    {.name = "abs",
     .description = "The magnitude of each element.",
     .loops = loops<(kBool | kNumbers)>(LAMINA_FORMULA(Real<T>, (T x), magnitude(x))),
     .on_half_bits = half_bits_loop(LAMINA_FORMULA(T, (T x), x & 0x7FFF)),
     .arithmetic = Arithmetic::kAbs,
     .aliases = {"absolute"}},
};

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void lamina::add_arithmetic(Table& table) {
  add_rows(table, "arithmetic", LAMINA_PER_TARGET(kRows));
}
#endif
