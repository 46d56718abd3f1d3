// The table's rows that look at whether elements are missing.
#include "ops/row.hpp"
#include "registry/builtins.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/missing.cpp"
#include <hwy/foreach_target.h>

#include "ops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

constexpr Row kRows[] = {
    {.name = "fill_missing",
     .description = "Each element of x, or that of value where it is missing.",
     .aware = signless_loops < kBool |
              kNumbers > (LAMINA_FORMULA(Maybe<T>, (T x, T y, bool has_x, bool has_y),
                                         {has_x ? x : y, any_of(has_x, has_y)})),
     .optional = Optional::kIfAll,
     .operands = {"x", "value"}},
};

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void lamina::add_missing_operations(Table& table) {
  add_rows(table, "missing values", LAMINA_PER_TARGET(kRows));
}
#endif
