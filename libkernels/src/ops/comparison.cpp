// The table's rows for comparisons and order.
#include "functions/missing.hpp"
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

#define LAMINA_OR_BOTH_MISSING(X, Y, same)                        \
  LAMINA_FORMULA(Maybe<bool>, (X x, Y y, bool has_x, bool has_y), \
                 {all_of(has_x == has_y, any_of(!has_x, same)), true})

constexpr Loops kEqual =
    signless_loops<(kBool | kNumbers)>(LAMINA_FORMULA(bool, (T x, T y), x == y)) +
    LAMINA_MIXED_SIGNS(is_same(x, y));

constexpr Row kRows[] = {
    {.name = "equal",
     .description = "Whether x1 == x2, for each pair of elements.",
     .loops = kEqual,
     .rules = kCompares},
    {.name = "equaln",
     .description = "Whether x1 == x2, where a missing value equals another and nothing else.",
     .loops = kEqual,
     .aware = signless_loops<(kBool | kNumbers)>(LAMINA_OR_BOTH_MISSING(T, T, x == y)) +
              loops<only(LAM_TAG_INT64)>(LAMINA_OR_BOTH_MISSING(T, uint64_t, is_same(x, y))) +
              loops<only(LAM_TAG_INT64)>(LAMINA_OR_BOTH_MISSING(uint64_t, T, is_same(x, y))),
     .optional = Optional::kNever,
     .rules = kCompares},
    {.name = "not_equal",
     .description = "Whether x1 != x2, for each pair of elements.",
     .loops = signless_loops<(kBool | kNumbers)>(LAMINA_FORMULA(bool, (T x, T y), x != y)) +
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
     .loops = signless_loops<(kBool | kNumbers)>(LAMINA_FORMULA(bool, (T x), is_nan(x))),
     .is_same_for_integers = true},
};

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void lamina::add_comparisons(Table& table) {
  add_rows(table, "comparison", LAMINA_PER_TARGET(kRows));
  table.find("equaln").operation->fallback = equaln_on_any_type;
}
#endif
