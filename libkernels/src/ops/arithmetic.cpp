// The table's rows for arithmetic.
#include "ops/row.hpp"
#include "registry/builtins.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "ops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

constexpr Row kRows[] = {
    {.name = "add",
     .description = "The sum of each pair of elements.",
     .loops = loops<kBool>(LAMINA_FORMULA(T, (T x, T y), x | y)) +
              signless_loops<kNumbers>(LAMINA_FORMULA(T, (T x, T y), x + y)),
     .identity = 0},
    {.name = "subtract",
     .description = "The difference of each pair of elements.",
     .loops = signless_loops<kNumbers>(LAMINA_FORMULA(T, (T x, T y), x - y)),
     .rules = {.refuses_bools = true}},
    {.name = "multiply",
     .description = "The product of each pair of elements.",
     .loops = loops<kBool>(LAMINA_FORMULA(T, (T x, T y), x& y)) +
              signless_loops<kNumbers>(LAMINA_FORMULA(T, (T x, T y), times(x, y))),
     .identity = 1},
    {.name = "divide",
     .description = "The quotient of each pair of elements; integers give float64.",
     .loops = loops < kFloats | kComplex > (LAMINA_FORMULA(T, (T x, T y), x / y)),
     .rules = {.integers_as_float64 = true},
     .nanoseconds = 0.3F,
     .aliases = {"true_divide"}},
    {.name = "floor_divide",
     .description = "The quotient rounded down; an integer divided by zero gives 0.",
     .loops = loops<kReals>(LAMINA_FORMULA(T, (T x, T y), divmod(x, y).first)),
     .nanoseconds = 4},
    {.name = "remainder",
     .description = "What floor_divide leaves over, with the sign of the divisor.",
     .loops = loops<kReals>(LAMINA_FORMULA(T, (T x, T y), divmod(x, y).second)),
     .nanoseconds = 4,
     .aliases = {"mod"}},
    {.name = "negative",
     .description = "Each element with the opposite sign.",
     .loops = signless_loops<kNumbers>(LAMINA_FORMULA(T, (T x), -x)),
     .rules = {.refuses_bools = true}},
    {.name = "positive",
     .description = "Each element as it is.",
     .loops = signless_loops<kNumbers>(LAMINA_FORMULA(T, (T x), x)),
     .rules = {.refuses_bools = true}},
    {.name = "abs",
     .description = "The magnitude of each element.",
     .loops = loops < kBool | kNumbers > (LAMINA_FORMULA(Real<T>, (T x), magnitude(x))),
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
