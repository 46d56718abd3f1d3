// The table's rows for comparisons and order.
#include "ops/row.hpp"
#include "registry/builtins.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/comparison.cpp"
#include <hwy/foreach_target.h>

#include "ops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

constexpr Rules kCompares{.compares = true};
constexpr Tags kOrdered = kBool | kReals;

/// The loops for int64 with uint64 and the reverse, which no common type holds exactly.
#define LAMINA_MIXED_SIGNS(...)                                                      \
  loops<only(LAM_TAG_INT64)>(LAMINA_FORMULA(bool, (T x, uint64_t y), __VA_ARGS__)) + \
      loops<only(LAM_TAG_INT64)>(LAMINA_FORMULA(bool, (uint64_t x, T y), __VA_ARGS__))

constexpr Row kRows[] = {
    {.name = "equal",
     .description = "Whether x1 == x2, for each pair of elements.",
     .loops = signless_loops < kBool | kNumbers > (LAMINA_FORMULA(bool, (T x, T y), x == y)) +
                                                      LAMINA_MIXED_SIGNS(is_same(x, y)),
     .rules = kCompares},
    {.name = "not_equal",
     .description = "Whether x1 != x2, for each pair of elements.",
     .loops = signless_loops < kBool | kNumbers > (LAMINA_FORMULA(bool, (T x, T y), x != y)) +
                                                      LAMINA_MIXED_SIGNS(!is_same(x, y)),
     .rules = kCompares},
    {.name = "less",
     .description = "Whether x1 < x2, for each pair of elements.",
     .loops = loops<kOrdered>(LAMINA_FORMULA(bool, (T x, T y), x < y)) +
              LAMINA_MIXED_SIGNS(is_less(x, y)),
     .rules = kCompares},
    {.name = "less_equal",
     .description = "Whether x1 <= x2, for each pair of elements.",
     .loops = loops<kOrdered>(LAMINA_FORMULA(bool, (T x, T y), x <= y)) +
              LAMINA_MIXED_SIGNS(!is_less(y, x)),
     .rules = kCompares},
    {.name = "greater",
     .description = "Whether x1 > x2, for each pair of elements.",
     .loops = loops<kOrdered>(LAMINA_FORMULA(bool, (T x, T y), x > y)) +
              LAMINA_MIXED_SIGNS(is_less(y, x)),
     .rules = kCompares},
    {.name = "greater_equal",
     .description = "Whether x1 >= x2, for each pair of elements.",
     .loops = loops<kOrdered>(LAMINA_FORMULA(bool, (T x, T y), x >= y)) +
              LAMINA_MIXED_SIGNS(!is_less(x, y)),
     .rules = kCompares},
    {.name = "minimum",
     .description = "The lesser of each pair of elements; NaN if either is.",
     .loops = loops<kOrdered>(LAMINA_FORMULA(T, (T x, T y), x < y || is_nan(x) ? x : y))},
    {.name = "maximum",
     .description = "The greater of each pair of elements; NaN if either is.",
     .loops = loops<kOrdered>(LAMINA_FORMULA(T, (T x, T y), x > y || is_nan(x) ? x : y))},
    {.name = "isnan",
     .description = "Whether each element is NaN, which is a value and not a missing one.",
     .loops = signless_loops < kBool | kNumbers > (LAMINA_FORMULA(bool, (T x), is_nan(x)))},
};

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void lamina::add_comparisons(Table& table) {
  add_rows(table, "comparison", LAMINA_PER_TARGET(kRows));
}
#endif
