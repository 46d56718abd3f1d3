// The table's rows that choose one of their operands.
#include "functions/choice.hpp"

#include "engine/apply.hpp"
#include "engine/host.hpp"
#include "functions/missing.hpp"
#include "ops/define_row.hpp"
#include "ops/math_formulas.hpp"
#include "registry/builtins.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/choice.cpp"
#include <hwy/foreach_target.h>

#include "ops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

constexpr Tags kAny = kBool | kNumbers;

constexpr Row kWhere[] = {
    {.name = "where",
     .description = "Each element of x1 where the condition is true, and of x2 where it is false.",
     // Compilers choose between whole complex numbers by a branch.
     .loops = signless_loops<(kBool | kReals)>(
                  LAMINA_FORMULA(T, (bool first, T x, T y), first ? x : y)) +
              loops<kComplex>(LAMINA_FORMULA(T, (bool first, T x, T y),
                                             {first ? x.re : y.re, first ? x.im : y.im})),
     .aware = signless_loops<kAny>(LAMINA_FORMULA(
         Maybe<T>, (bool first, T x, T y, bool has_first, bool has_x, bool has_y),
         {first ? x : y, all_of(has_first, any_of(all_of(first, has_x), all_of(!first, has_y)))})),
     .rules = {.conditions = 1},
     .operands = {"condition", "x1", "x2"}},
};

constexpr Row kClip[] = {
    {.name = "clip",
     .description = "Each element brought between min and max; a bound of None does not apply.",
     .loops =
         loops<(kBool | kReals)>(LAMINA_FORMULA(T, (T x, T low, T high), clamped(x, low, high)))},
};

constexpr Row kFillMissing[] = {
    {.name = "fill_missing",
     .description = "Each element of x, or that of value where it is missing; lists by an axis.",
     .aware = signless_loops<kAny>(LAMINA_FORMULA(Maybe<T>, (T x, T y, bool has_x, bool has_y),
                                                  {has_x ? x : y, any_of(has_x, has_y)})),
     .optional = Optional::kIfAll,
     .operands = {"x", "value"}},
};

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina {
namespace {

/// Whether a bound can change anything. A host integer past that end of the type's range cannot.
bool applies(const lam_value& bound, Tag common, bool is_lower) {
  if (bound.kind == LAM_VALUE_NONE) return false;
  if (bound.kind == LAM_VALUE_ARRAY || !is_integer(common) || host_fits(bound, common)) return true;
  const bool negative = bound.kind == LAM_VALUE_BIG_INT
                            ? bound.real < 0
                            : bound.kind == LAM_VALUE_INT && bound.integer < 0;
  return negative != is_lower;
}

void clip(Call& call) {
  const Value x = call.value("x");
  const Value low = call.value("min");
  const Value high = call.value("max");
  const Array out = call.array("out");
  const std::span<const lam_value* const> operands(call.values(), 3);
  const Operation& operation = *call.function().operation;
  if (operation.resolve(operands) == nullptr) operation.fail_to_resolve(operands, 0);

  const Tag common = common_tag(operands);
  const bool has_low = applies(low, common, true);
  const bool has_high = applies(high, common, false);
  if (has_low && has_high) return call.give(apply("clip", {x, low, high}, out));
  if (has_high) return call.give(apply("minimum", {x, high}, out));
  call.give(apply("maximum", {x, has_low ? low : x}, out));
}

}  // namespace

void add_choices(Table& table) {
  Definition where = define_row("logic", LAMINA_PER_TARGET(kWhere));
  where.operation->fallback = where_on_any_type;
  where.kernels.emplace_back("... * bool, ... * T, ... * T -> ... * T");
  table.add(std::move(where));

  Definition bounded = define_row("comparison", LAMINA_PER_TARGET(kClip));
  bounded.parameters = {positional("x", kAcceptsOperand),
                        parameter("min", kAcceptsOperand) = Value(),
                        parameter("max", kAcceptsOperand) = Value(), out_parameter()};
  bounded.body = clip;
  bounded.directly = nullptr;
  table.add(std::move(bounded));

  Definition fill = define_row("missing values", LAMINA_PER_TARGET(kFillMissing));
  fill.parameters.push_back(keyword("axis", kAcceptsInt) = Value());
  fill.parameters.push_back(keyword("copy", kAcceptsFlag) = true);
  fill.body = fill_missing;
  fill.directly = fill_missing_directly;
  fill.kernels.emplace_back("... * ?T, ... * T -> ... * T");
  table.add(std::move(fill));
}

}  // namespace lamina
#endif
